"""Runs clang-tidy once on each C file named on standard input. usage: run_tidy.py BUILD_FOLDER

A file that is compiled for every instruction set is checked for one of them, and one such file
for all, which covers each SIMD header.
"""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ALL_ISAS = "src/kernels/table.isa.c"
# Clang finds Arm's C library by itself only where a cross GCC is installed.
ARM_FLAGS = ["--target=aarch64-linux-gnu", "--sysroot=/usr/aarch64-linux-gnu"]
# For files that this build does not compile.
OTHER_FLAGS = ["-std=gnu17", "-Wall", "-Wextra", "-D_GNU_SOURCE", "-Iinclude", "-Isrc"]


def compiled_flags(build: Path) -> dict[str, list[list[str]]]:
    flags: dict[str, list[list[str]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags.setdefault(os.path.relpath(entry["file"]), []).append(words[1 : words.index("-o")])
    return flags


def flags_to_check(path: str, compiled: list[list[str]]) -> list[list[str]]:
    if path == ALL_ISAS:
        neon = [word.replace("portable", "neon") for word in compiled[0]]
        return [*compiled, [*neon, *ARM_FLAGS]]
    if compiled:
        return compiled[-1:]
    if path.startswith("bench/"):
        print(f"{path} is not checked: a library that it needs is missing")
        return []
    return [[*OTHER_FLAGS, "-isystem", sysconfig.get_path("include")]]


def check(job: tuple[str, list[str]]) -> bool:
    path, flags = job
    command = ["clang-tidy", "--quiet", str(Path(path).resolve()), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    compiled = compiled_flags(Path(sys.argv[1]))
    jobs = [
        (path, flags)
        for path in sys.stdin.read().splitlines()
        for flags in flags_to_check(path, compiled.get(path, []))
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = list(pool.map(check, jobs)).count(False)
    print(f"clang-tidy found faults in {faults} of {len(jobs)} runs")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
