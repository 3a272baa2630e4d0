"""Compares `raygrove render` with Mitsuba 3: mean brightness, and the time to an equal error.

The scenes are Mitsuba's own Cornell box, and any PLY meshes in grey under a white sky. Mitsuba gets
the best of its variants, samplers and roulette depths on each scene. Error is the mean squared
error relative to the pixel, estimated from two seeds; raygrove's time for it is interpolated
between the two sample counts around it. Needs `pip install mitsuba numpy`, and an LLVM that
Mitsuba works with: 15 fails on AVX-512, and DRJIT_LIBLLVM_PATH can name another. Mitsuba 3.10
needs LLVM 18 or later, and hangs with --threads 1; use 3.9.1 for that.
"""

import argparse
import base64
import importlib
import json
import math
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

mi: Any = importlib.import_module("mitsuba")
dr: Any = importlib.import_module("drjit")

Picture = NDArray[np.float32]
CORNERS = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
SHAPE_QUADS = {
    "rectangle": [[(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]],
    "cube": [[CORNERS[corner] for corner in face] for face in CUBE_FACES],
}


@dataclass(frozen=True)
class Scene:
    name: str
    file: Path
    eye: list[float]
    target: list[float]
    fov: float
    sky: float
    shapes: Callable[[], dict[str, Any]]  # Mitsuba's description, made under the current variant


@dataclass(frozen=True)
class Setup:
    variant: str = "llvm_ad_rgb"
    sampler: str = "independent"
    roulette_depth: int = 5


@dataclass(frozen=True)
class Result:
    samples: float
    seconds: float  # of sampling alone
    setup_seconds: float  # loading and building, and Mitsuba's compiling
    error: float
    mean: float


def clock() -> float:
    """On one thread this is processor time, which other programs disturb less."""
    if dr.thread_count() > 1:
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def judge(
    pictures: list[Picture], samples: int, seconds: float, setup: float, floor: Picture
) -> Result:
    error = np.mean(((pictures[0] - pictures[1]) / floor) ** 2) / 2
    return Result(samples, seconds, setup, float(error), float(np.mean(pictures)))


def write_gltf(shapes: dict[str, Any], path: Path) -> None:
    """Writes Mitsuba's diffuse rectangles and cubes as a scene that raygrove reads."""
    parts = [shape for shape in shapes.values() if shape["type"] in SHAPE_QUADS]
    gltf: dict[str, Any] = {key: [] for key in ("buffers", "bufferViews", "accessors", "materials")}
    for index, part in enumerate(parts):
        matrix = np.array(part["to_world"].matrix)
        corners = np.array(SHAPE_QUADS[part["type"]])[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        points = (corners @ matrix[:3, :3].T + matrix[:3, 3]).astype("<f4")
        uri = "data:application/octet-stream;base64," + base64.b64encode(points.tobytes()).decode()
        gltf["buffers"].append({"uri": uri, "byteLength": points.nbytes})
        gltf["bufferViews"].append({"buffer": index, "byteLength": points.nbytes})
        gltf["accessors"].append(
            {"bufferView": index, "componentType": 5126, "count": len(points), "type": "VEC3"}
        )
        color = shapes[part["bsdf"]["id"]]["reflectance"]["value"]
        radiance = part["emitter"]["radiance"]["value"] if "emitter" in part else [0, 0, 0]
        gltf["materials"].append(
            {
                "pbrMetallicRoughness": {"baseColorFactor": [*color, 1], "metallicFactor": 0},
                "emissiveFactor": [channel / 100 for channel in radiance],
                "extensions": {
                    "KHR_materials_specular": {"specularFactor": 0},
                    "KHR_materials_emissive_strength": {"emissiveStrength": 100},
                },
            }
        )
    primitives = [{"attributes": {"POSITION": i}, "material": i} for i in range(len(parts))]
    gltf |= {"asset": {"version": "2.0"}, "meshes": [{"primitives": primitives}]}
    gltf |= {"nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]}
    path.write_text(json.dumps(gltf))


def cornell_box(folder: Path) -> Scene:
    def shapes() -> dict[str, Any]:
        return {name: part for name, part in mi.cornell_box().items() if name != "type"}

    mi.set_variant("scalar_rgb")
    write_gltf(shapes(), folder / "cornell.gltf")
    return Scene("cornell", folder / "cornell.gltf", [0, 0, 3.9], [0, 0, 0], 39.3, 0, shapes)


def grey_mesh(path: Path, cameras: Path) -> Scene:
    def shapes() -> dict[str, Any]:
        grey = {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": 0.7}}
        mesh = {"type": "ply", "filename": str(path), "face_normals": True, "bsdf": grey}
        return {"mesh": mesh, "sky": {"type": "constant", "radiance": 1.0}}

    rows = {row[0]: row[1:] for row in map(str.split, cameras.read_text().splitlines()) if row}
    if path.stem not in rows:
        raise SystemExit(f"{cameras} has no line for {path.stem}")
    eye, direction = (np.array(text.split(","), float) for text in rows[path.stem][:2])
    return Scene(
        path.stem,
        path,
        eye.tolist(),
        (eye + direction).tolist(),
        float(rows[path.stem][2]),
        1,
        shapes,
    )


def run_mitsuba(
    scene: Scene, setup: Setup, size: tuple[int, int], samples: int, floor: Picture
) -> Result:
    mi.set_variant(setup.variant)
    started = clock()
    sensor = {
        "type": "perspective",
        "fov": scene.fov,
        "fov_axis": "y",
        "to_world": mi.ScalarTransform4f().look_at(scene.eye, scene.target, [0, 1, 0]),
        "sampler": {"type": setup.sampler, "sample_count": samples},
        "film": {
            "type": "hdrfilm",
            "width": size[0],
            "height": size[1],
            "rfilter": {"type": "box"},
        },
    }
    integrator = {"type": "path", "max_depth": -1, "rr_depth": setup.roulette_depth}
    loaded = mi.load_dict(
        scene.shapes() | {"type": "scene", "sensor": sensor, "integrator": integrator}
    )
    setup_seconds = clock() - started
    pictures, times = [], []
    for seed in (1, 2):
        started = clock()
        pictures.append(np.array(mi.render(loaded, seed=seed)))
        times.append(clock() - started)
    # The first render compiles the kernel.
    return judge(pictures, samples, min(times), setup_seconds + times[0] - min(times), floor)


def best_setup(scene: Scene, size: tuple[int, int], floor: Picture) -> Setup:
    """Tries the choices one after another, on fewer samples."""
    costs: dict[Setup, float] = {}

    def cost(setup: Setup) -> float:
        if setup not in costs:
            result = run_mitsuba(scene, setup, size, 16, floor)
            costs[setup] = result.seconds * result.error
        return costs[setup]

    best = Setup()
    best = min((replace(best, variant=name) for name in ("llvm_ad_rgb", "scalar_rgb")), key=cost)
    samplers = ("independent", "multijitter", "ldsampler")
    best = min((replace(best, sampler=name) for name in samplers), key=cost)
    return min((replace(best, roulette_depth=depth) for depth in (2, 5, 9)), key=cost)


class Raygrove:
    def __init__(self, program: str, threads: int, scene: Scene, folder: Path) -> None:
        self.output = folder / "picture.pfm"
        flags = {
            "eye": scene.eye,
            "look-at": scene.target,
            "fov": [scene.fov],
            "env": [scene.sky] * 3,
        }
        self.command = [
            program,
            "render",
            str(scene.file),
            "-o",
            str(self.output),
            f"--threads={threads}",
        ]
        self.command += [f"--{name}={','.join(map(str, values))}" for name, values in flags.items()]
        self.setup_seconds = min(self.render((1, 1), 1, 0)[1] for _ in range(3))

    def render(self, size: tuple[int, int], samples: int, seed: int) -> tuple[Picture, float]:
        flags = [f"--size={size[0]}x{size[1]}", f"--spp={samples}", f"--seed={seed}"]
        started = clock()
        subprocess.run(self.command + flags, check=True, capture_output=True)
        seconds = clock() - started
        return np.array(mi.Bitmap(str(self.output))), seconds

    def run(self, size: tuple[int, int], samples: int, floor: Picture) -> Result:
        pictures, times = zip(*(self.render(size, samples, seed) for seed in (1, 2)), strict=True)
        return judge(
            list(pictures),
            samples,
            max(min(times) - self.setup_seconds, 1e-4),
            self.setup_seconds,
            floor,
        )

    def reach(self, error: float, size: tuple[int, int], floor: Picture) -> Result:
        fewer, more = self.run(size, 1, floor), self.run(size, 2, floor)
        while more.error > error:
            fewer, more = more, self.run(size, 2 * int(more.samples), floor)
        along = math.log(fewer.error / error) / math.log(fewer.error / more.error)
        samples = fewer.samples * 2**along
        return replace(
            more, samples=samples, seconds=more.seconds * samples / more.samples, error=error
        )


def compare(scene: Scene, options: argparse.Namespace, folder: Path) -> None:
    size = (options.width, options.width * 3 // 4)
    ours = Raygrove(options.raygrove, options.threads, scene, folder)
    # Errors count relative to the pixel, but not beyond a tenth of a typical one.
    guide = ours.render(size, 4 * options.spp, 0)[0]
    floor = guide + 0.1 * guide.mean()
    setup = best_setup(scene, size, floor)
    theirs = run_mitsuba(scene, setup, size, options.spp, floor)
    mine = ours.reach(theirs.error, size, floor)
    whole = (theirs.seconds + theirs.setup_seconds) / (mine.seconds + mine.setup_seconds)
    print(
        f"{scene.name}: {theirs.seconds / mine.seconds:.1f} times sooner"
        f" ({whole:.1f} with loading), brightness {100 * (guide.mean() / theirs.mean - 1):+.2f}%,"
        f" relative RMS error {math.sqrt(theirs.error):.3f}\n"
        f"  Mitsuba  {theirs.seconds:6.2f} s + {theirs.setup_seconds:.2f} s,"
        f" {theirs.samples:.0f} spp, {setup.variant}, {setup.sampler},"
        f" roulette from depth {setup.roulette_depth}\n"
        f"  raygrove {mine.seconds:6.2f} s + {mine.setup_seconds:.2f} s, {mine.samples:.0f} spp",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=["cornell"], help="PLY files, or 'cornell'")
    parser.add_argument(
        "--cameras", type=Path, help="lines of: name, eye, direction, field of view"
    )
    parser.add_argument("--raygrove", default="build/raygrove", help="the program")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--width", type=int, default=256, help="of a 4:3 picture")
    parser.add_argument(
        "--spp", type=int, default=64, choices=(16, 64, 256, 1024), help="Mitsuba's"
    )
    options = parser.parse_args()
    if not options.cameras and options.scenes != ["cornell"]:
        parser.error("meshes need --cameras")
    dr.set_thread_count(options.threads)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in options.scenes:
            scene = (
                cornell_box(folder) if name == "cornell" else grey_mesh(Path(name), options.cameras)
            )
            compare(scene, options, folder)


if __name__ == "__main__":
    main()
