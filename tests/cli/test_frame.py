"""What all commands share: help, option errors, exit codes, scenes and progress."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def commands(raygrove):
    listing = raygrove("--help").text.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def test_every_command_has_help_with_examples(raygrove):
    names = commands(raygrove)
    assert {"cast", "distance", "build", "info", "compare"} <= set(names)
    for name in names:
        text = raygrove(name, "--help").text
        assert text.startswith(f"Usage: raygrove {name} ")
        assert f"raygrove {name} " in text.split("Examples:\n")[1]


def test_the_manual_page_has_every_option(raygrove):
    manual = (DOCS / "raygrove.1").read_text().replace("\\-", "-")
    documented = set(re.findall(r"--[a-z-]+", manual))
    for name in commands(raygrove):
        options = re.findall(r"^  (?:-., |    )(--[a-z-]+)", raygrove(name, "-h").text, re.M)
        assert options and set(options) <= documented


def test_version_names_kernels_and_formats(raygrove, monkeypatch):
    monkeypatch.setenv("RAYGROVE_ISA", "portable")
    text = raygrove("--version").text
    assert re.match(r"raygrove \d+\.\d+\.\d+\nkernels: portable\n", text)
    assert "OBJ" in text and "glTF" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Usage:"),
        ("fly", "unknown command 'fly'"),
        ("info", "needs a SCENE"),
        ("info cube.obj --colour", "unknown option '--colour'"),
        ("info cube.obj -x", "unknown option '-x'"),
        ("info cube.obj --accel", "--accel needs a value"),
        ("info cube.obj --accel tree", "--accel expects bvh|"),
        ("info cube.obj --threads -1", "--threads expects"),
        ("info cube.obj --threads 2.5", "--threads expects"),
        ("info cube.obj --accel grid --density nan", "--density expects"),
        ("info cube.obj --accel bvh-sah --buckets 1", "--buckets expects"),
        ("info cube.obj --buckets 1000000", "--buckets expects"),
        ("info cube.obj --accel kdtree --tree-depth 1000000", "--tree-depth expects"),
        ("info cube.obj --accel octree --tree-depth 30", "depth 30 is not from 1 to 24"),
        ("info builtin:moon", "no scene 'builtin:moon'"),
        ("build cube.obj -o cube.obj", "ends in .grove"),
        ("cast cube.obj -o hits.json", ".csv or .npy"),
        ("cast cube.obj --mode count --surface", "--surface needs"),
        ("distance cube.obj --grid 4x4", "--grid expects"),
        ("distance cube.obj --grid 4 --bounds 1,0,0,0,1,1", "--bounds expects"),
        ("compare cube.obj --eye 1,2", "--eye expects"),
        ("compare cube.obj --size 0x4", "--size expects"),
        ("compare cube.obj --sweep buckets=1", "--buckets expects"),
        ("compare cube.obj --sweep density --accel bsp", "has the option density"),
    ],
)
def test_a_usage_error_exits_with_2_and_names_its_cause(raygrove, arguments, cause):
    done = raygrove(*arguments.split(), status=2)
    assert cause in done.errors and not done.stdout


@pytest.mark.parametrize("command", ["info", "cast", "distance", "compare"])
def test_a_missing_scene_exits_with_1(raygrove, command):
    assert "absent.ply" in raygrove(command, "absent.ply", status=1).errors


@pytest.mark.parametrize(
    "arguments",
    [
        "cast cube.obj --rays table.csv -o ./table.csv",
        "cast cube.obj --rays table.csv --format csv -o cube.obj",
        "distance cube.obj --points table.csv -o link.csv",
        "cast cube.obj -o table.csv",
        "info cube.obj --outline cube.obj",
        "compare cube.obj --report cube.obj",
        "render cube.obj --env sky.pfm -o sky.pfm",
        "render cube.obj --checkpoint cube.obj",
    ],
)
def test_no_output_replaces_an_input(raygrove, arguments):
    Path("table.csv").write_text("1,1,-3,0,0,1\n")
    Path("link.csv").symlink_to("table.csv")
    Path("sky.pfm").write_bytes(b"PF\n1 1\n-1\n" + bytes(12))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with open("table.csv" if "cast cube.obj -o" in arguments else os.devnull) as stdin:
        done = subprocess.run([raygrove.path, *arguments.split()], stdin=stdin, stderr=-1)
    assert done.returncode == 2 and b"is an input" in done.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_is_an_error(raygrove):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([raygrove.path, "info", "cube.obj"], stdout=full, stderr=-1)
    assert done.returncode == 1 and b"No space left" in done.stderr
    assert "No space left" in raygrove("cast", "cube.obj", "-o", "/dev/full", status=1).errors


def test_skipped_triangles_are_reported(raygrove):
    with open("cube.obj", "a") as file:
        file.write("v nan 0 0\nf 1 2 9\n")
    done = raygrove("cast", "cube.obj", stdin="1,0.5,-3,0,0,1")
    assert "skipped 1 triangle " in done.errors and done.text.splitlines()[1].startswith("3,")


def test_progress_shows_on_a_terminal(raygrove):
    screen, terminal = pty.openpty()
    arguments = ["compare", "cube.obj", "--accel", "bvh,brute", "--size", "8x8", "--time", "0.15"]
    subprocess.run([raygrove.path, *arguments], stdout=-1, stderr=terminal, check=True)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert re.search(rb"\[#+ +\] +50%, \d+ s left", shown)
    assert raygrove(*arguments).errors == ""
