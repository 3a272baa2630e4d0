#!/usr/bin/env python3
"""Times the raygrove command as a user runs it, with reading and writing, on generated files.

build: how time and peak memory grow from 3 to 30 million triangles.
cast: rays a second and peak memory, from pipe to /dev/null, for each table format.
"""

import argparse
import io
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def write_torus(path: Path, triangles: float) -> int:
    """Writes a bumpy torus as binary PLY, ring by ring. Returns its triangle count."""
    side = round(math.sqrt(triangles / 2))
    angles = np.linspace(0, 2 * np.pi, side, endpoint=False)
    faces = np.zeros((side, 2), [("corners", "u1"), ("indices", "<u4", 3)])
    faces["corners"] = 3
    here, beside = np.arange(side), np.roll(np.arange(side), -1)
    with path.open("wb") as file:
        file.write(
            f"ply\nformat binary_little_endian 1.0\nelement vertex {side**2}\n"
            "property float x\nproperty float y\nproperty float z\n"
            f"element face {2 * side**2}\nproperty list uchar uint vertex_indices\n"
            "end_header\n".encode()
        )
        for around in angles:
            tube = 0.4 + 0.03 * np.sin(23 * around) * np.cos(17 * angles)
            reach = 1 + tube * np.cos(angles)
            ring = [reach * np.cos(around), reach * np.sin(around), tube * np.sin(angles)]
            file.write(np.stack(ring, axis=1).astype("<f4").tobytes())
        for row in range(side):
            low, high = row * side, (row + 1) % side * side
            faces["indices"][:, 0] = np.stack([low + here, high + here, high + beside], axis=1)
            faces["indices"][:, 1] = np.stack([low + here, high + beside, low + beside], axis=1)
            file.write(faces.tobytes())
    return 2 * side * side


def time_build(command: list[str]) -> tuple[float, float, int]:
    """Returns the seconds, those of processor time, and the peak bytes of memory."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def bench_build(arguments: argparse.Namespace, folder: Path) -> None:
    times = []
    for wanted in (3e6, 30e6):
        triangles = write_torus(folder / "torus.ply", wanted)
        os.sync()
        command = [arguments.raygrove, "build", f"{folder}/torus.ply", "-o", f"{folder}/t.grove"]
        command += ["--threads", arguments.threads, "--quality", arguments.quality]
        seconds, processor, peak = np.min([time_build(command) for _ in range(2)], axis=0)
        times.append(np.array([seconds, processor]))
        print(
            f"{triangles:,} triangles: {seconds:.2f} s ({processor:.2f} s of processor time), "
            f"{peak / triangles:.0f} bytes a triangle"
        )
    print("ten times the triangles take {:.1f} ({:.1f}) times as long".format(*times[1] / times[0]))


def ray_block(form: str, count: int, total: int) -> tuple[bytes, bytes]:
    """Returns the start of a table of `total` rays, and `count` incoherent rays to repeat."""
    random = np.random.default_rng(1)
    rays = np.hstack([random.uniform(-1.4, 1.4, (count, 3)), random.normal(size=(count, 3))])
    text = io.BytesIO()
    if form == "npy":
        shape = {"descr": "<f4", "fortran_order": False, "shape": (total, 6)}
        np.lib.format.write_array_header_1_0(text, shape)
        return text.getvalue(), rays.astype("<f4").tobytes()
    np.savetxt(text, rays, fmt=form, delimiter=",")
    return b"ox,oy,oz,dx,dy,dz\n", text.getvalue()


def peak_bytes(process: int) -> int:
    return 1024 * int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0])


def bench_cast(arguments: argparse.Namespace, folder: Path) -> None:
    count = 100_000
    blocks = max(int(arguments.rays) // count, 10)
    write_torus(folder / "torus.ply", 1e4)
    for form, result in (("npy", "npy"), ("%.6f", "csv"), ("%.18e", "csv")):
        header, block = ray_block(form, count, blocks * count)
        command = [arguments.raygrove, "cast", f"{folder}/torus.ply", "-o", "/dev/null"]
        command += ["--format", result, "--threads", arguments.threads]
        start, peaks = os.times(), []
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as cast:
            assert cast.stdin
            cast.stdin.write(header)
            for sent in range(1, blocks + 1):
                cast.stdin.write(block)
                if sent in (10, blocks):
                    peaks.append(peak_bytes(cast.pid) / 1e6)
        if cast.returncode:
            sys.exit(f"{command} failed")
        _, _, user, system, seconds = np.subtract(os.times(), start)
        millions = blocks * count / 1e6
        print(
            f"{form:>5} to {result}: {millions / seconds:4.1f} Mrays/s "
            f"({millions / (user + system):4.1f} a second of processor time); peak "
            f"{peaks[0]:.1f} MB after 1 million rays, {peaks[-1]:.1f} MB after {millions:.0f}"
        )


def main() -> None:
    benches = {"build": bench_build, "cast": bench_cast}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", choices=benches)
    parser.add_argument("--raygrove", default=str(Path(__file__).parents[1] / "build/raygrove"))
    parser.add_argument("--threads", default="0")
    parser.add_argument("--quality", default="default")
    parser.add_argument("--rays", type=float, default=1e8)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benches[arguments.bench](arguments, Path(folder))


if __name__ == "__main__":
    main()
