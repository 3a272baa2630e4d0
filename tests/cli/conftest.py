"""Runs the built command, which the environment variable RAYGROVE names, in a scratch folder."""

import os
import subprocess
from pathlib import Path

import pytest

# The cube [0, 2]^3. Triangles 0 and 1 lie in z = 0, and 2 and 3 in z = 2.
CUBE = "".join(f"v {x} {y} {z}\n" for z in (0, 2) for y in (0, 2) for x in (0, 2)) + (
    "f 1 3 4\nf 1 4 2\nf 5 6 8\nf 5 8 7\nf 1 2 6\nf 1 6 5\n"
    "f 3 7 8\nf 3 8 4\nf 1 5 7\nf 1 7 3\nf 2 4 8\nf 2 8 6\n"
)


class Command:
    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, stdin=b"", status=0):
        """Checks the exit status. The result's `text` and `errors` are its decoded output."""
        data = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run([self.path, *arguments], input=data, capture_output=True, timeout=300)
        done.text = done.stdout.decode(errors="replace")
        done.errors = done.stderr.decode(errors="replace")
        assert done.returncode == status, done.errors
        return done


@pytest.fixture(scope="session")
def command_path():
    return Path(os.environ.get("RAYGROVE", Path(__file__).parents[2] / "build/raygrove")).resolve()


@pytest.fixture
def raygrove(command_path, tmp_path, monkeypatch):
    """The command. The working folder holds cube.obj."""
    monkeypatch.chdir(tmp_path)
    Path("cube.obj").write_text(CUBE)
    return Command(command_path)
