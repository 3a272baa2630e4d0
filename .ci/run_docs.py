"""Runs the sh, c and python blocks of Markdown pages. usage: run_docs.py PREFIX PAGE...

A page's blocks run in order, in one scratch folder of sample files, against the raygrove that is
installed in PREFIX. Its python blocks share one namespace. A c block without `main` is only
compiled, as the body of a function. Two comments steer this:

    <!-- setup: COMMAND -->     runs a command that the reader does not see
    <!-- not run: REASON -->    skips the block that follows

It also checks that each relative link leads to a file.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh

ROOT = Path(__file__).resolve().parent.parent
STEP = re.compile(
    r"<!-- setup:(?P<setup>.*?)-->"
    r"|(?P<skip><!-- not run:.*?-->\s*)?^```(?P<language>\w*)\n(?P<code>.*?)^```",
    re.MULTILINE | re.DOTALL,
)
LINK = re.compile(r"\]\((?![a-z]+:|#)([^)#\s]+)")
HEADERS = "".join(
    f"#include <{name}.h>\n" for name in ("raygrove_render", "math", "stdio", "stdlib", "string")
)


def write_samples() -> None:
    model = trimesh.creation.icosphere(subdivisions=2)
    for extension in ("obj", "ply", "stl", "glb"):
        model.export(f"model.{extension}")
    rays = np.array([[0, 0, 5, 0, 0, -1], [0.3, 0.2, 5, 0, 0, -1], [3, 0, 5, 0, 0, -1]])
    np.save("rays.npy", rays)
    np.savetxt("rays.csv", rays, "%g", ",", header="ox,oy,oz,dx,dy,dz", comments="")
    Path("points.csv").write_text("x,y,z\n0,0,0\n0,0,3\n")
    Path("sky.pfm").write_bytes(b"PF\n8 4\n-1.0\n" + np.ones(96, "<f4").tobytes())
    for name in ("examples", "python"):
        Path(name).symlink_to(ROOT / name)


def steps(text: str) -> Iterator[tuple[int, str, str]]:
    """Each step's line, language and code."""
    for match in STEP.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        if match["setup"]:
            yield line, "sh", match["setup"]
        elif not match["skip"] and match["language"] in ("sh", "c", "python"):
            yield line, match["language"], match["code"]


def run_shell(script: str) -> None:
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=600,
        check=False,
    )
    if result.returncode:
        raise RuntimeError(result.stdout.decode(errors="replace"))


def run_c(code: str) -> None:
    module = "raygrove-render" if "<raygrove_" in code else "raygrove"
    if re.search(r"\bmain\(", code):
        Path("block.c").write_text(code)
        flags = f"$(pkg-config --cflags --libs {module}) -lm"
        run_shell(f"cc -std=c17 -Wall -Wextra -Werror block.c {flags} -o block\n./block")
    else:
        Path("block.c").write_text(f"{HEADERS}void block(void) {{\n{code}}}\n")
        run_shell("cc -Werror=implicit -fsyntax-only block.c $(pkg-config --cflags raygrove)")


def check_page(page: Path) -> bool:
    text = page.read_text()
    broken = [
        link for link in LINK.findall(STEP.sub("", text)) if not (page.parent / link).exists()
    ]
    if broken:
        print(f"{page}: broken links: {', '.join(broken)}")
    namespace: dict[str, object] = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_samples()
        for line, language, code in steps(text):
            try:
                if language == "python":
                    with contextlib.redirect_stdout(io.StringIO()):
                        exec(code, namespace)
                else:
                    (run_c if language == "c" else run_shell)(code)
            except Exception:
                print(f"{page}:{line}: this block fails\n{code}\n{traceback.format_exc()}")
                return False
    print(f"{page}: {len(list(steps(text)))} blocks ran")
    return not broken


def main() -> int:
    prefix = Path(sys.argv[1]).resolve()
    os.environ["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["PKG_CONFIG_PATH"] = str(prefix / "lib/pkgconfig")
    os.environ["LD_LIBRARY_PATH"] = str(prefix / "lib")
    # Open MPI refuses root, and more ranks than cores, unless told otherwise.
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        os.environ[f"OMPI_{name}"] = "1"
    results = [check_page(Path(page)) for page in sys.argv[2:]]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
