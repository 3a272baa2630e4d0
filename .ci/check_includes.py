"""Checks that includes point one way. Reads the paths of the C files from standard input."""

import re
import sys
from pathlib import Path

# Each layer of the query library may include those before it.
CORE = [f"src/{name}" for name in ("base", "simd", "geom", "accel", "points", "kernels", "api")]
# These may include only what is listed, which leaves them the public API for queries.
SHARED = ["src/base", "src/simd", "include/raygrove.h"]
FILES = ["src/io", "include/raygrove_scene.h"]
ALLOWED = {
    **{layer: [*CORE[: rank + 1], "include/raygrove.h"] for rank, layer in enumerate(CORE)},
    "src/io": [*SHARED, *FILES],
    "src/render": [*SHARED, *FILES, "src/render", "include"],
    "cli": [*SHARED, "include", "cli", "src/io/table/table.h"],
    "python": [*SHARED, "include", "python"],
    "examples": ["include", "examples"],
    "include": ["include"],
}
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def resolve(source: Path, name: str) -> Path | None:
    """The project's file that an include names, or None for a system header."""
    for folder in (source.parent, Path(source.parts[0]), Path("src"), Path("include")):
        if (folder / name).is_file():
            return (folder / name).resolve().relative_to(Path.cwd())
    return None


def structure_of(path: Path) -> str | None:
    return path.parts[2] if path.is_relative_to("src/accel") and len(path.parts) > 3 else None


def objection(source: Path, header: Path) -> str | None:
    layer = next((layer for layer in ALLOWED if source.is_relative_to(layer)), None)
    if layer is None:
        return "its folder is not in the list of layers" if source.parts[0] == "src" else None
    if not any(header.is_relative_to(allowed) for allowed in ALLOWED[layer]):
        return f"{layer} may include only {', '.join(ALLOWED[layer])}"
    if layer == "src/accel" and structure_of(header) not in (None, structure_of(source)):
        return "a structure's headers are its own"
    return None


def main() -> int:
    faults = 0
    for source in map(Path, sys.stdin.read().splitlines()):
        for name in INCLUDE.findall(source.read_text()):
            header = resolve(source, name)
            if header and (reason := objection(source, header)):
                print(f"{source} includes {header}: {reason}")
                faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
