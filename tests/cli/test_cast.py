"""The answers of raygrove cast, and how they are written."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

RAYS = "1.5,0.5,-3,0,0,1\n1.5,0.5,1,0,0,4\n5,5,5,0,0,1\n"


def table(text):
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True, ndmin=1)


def random_rays(count):
    random = np.random.default_rng(1)
    return np.hstack([random.uniform(-1, 3, (count, 3)), random.normal(size=(count, 3))])


def test_each_mode(raygrove):
    def cast(mode):
        return raygrove("cast", "cube.obj", "--mode", mode, stdin=RAYS).text.split()

    assert cast("closest") == [
        "t,primitive,instance,u,v",
        "3,1,0,0.25,0.5",
        "0.25,2,0,0.5,0.25",
        "inf,-1,-1,0,0",
    ]
    assert cast("occluded") == ["occluded", "1", "1", "0"]
    assert cast("count") == ["count", "2", "1", "0"]
    assert cast("all") == [
        "ray,t,primitive,instance,u,v",
        "0,3,1,0,0.25,0.5",
        "0,5,2,0,0.5,0.25",
        "1,0.25,2,0,0.5,0.25",
    ]


def test_surface_gives_position_and_normal(raygrove):
    rows = raygrove("cast", "cube.obj", "--surface", stdin=RAYS).text.split()
    assert rows[0].endswith(",x,y,z,nx,ny,nz")
    assert rows[1].endswith(",1.5,0.5,0,0,0,-1")
    assert rows[3].endswith(",nan" * 6)


def test_ranges_and_culling(raygrove):
    def distances(*options, rays=RAYS):
        return list(table(raygrove("cast", "cube.obj", *options, stdin=rays).text)["t"])

    assert distances("--tmin", "4") == [5, np.inf, np.inf]
    assert distances("--tmax", "1") == [np.inf, 0.25, np.inf]
    assert distances("--cull-back-faces") == [3, np.inf, np.inf]
    assert distances(rays="1.5,0.5,-3,0,0,1,4,inf\n1.5,0.5,-3,0,0,1,0,2") == [5, np.inf]
    own_or_default = "tmax,ox,oy,oz,dx,dy,dz\n9,1.5,0.5,-3,0,0,1\n,1.5,0.5,-3,0,0,1\n"
    assert distances("--tmax", "1", rays=own_or_default) == [3, np.inf]
    assert distances(rays="nan,0,0,0,0,1\n1,1,1,0,0,0") == [np.inf, np.inf]
    invalid = raygrove("cast", "cube.obj", stdin=RAYS + "nan,0,0,0,0,1\n1,1,1,0,0,0")
    assert invalid.errors.endswith("a zero direction or tmin > tmax: 2\n")


def test_map_coordinates_keep_their_centimetres(raygrove):
    Path("wall.obj").write_text(
        "v 400000 5400000.3 0\nv 400010 5400000.3 0\nv 400000 5400000.3 10\nf 1 2 3\n"
    )
    rays = "400001,5400000.32,1,0,1,0\n400001,5400000.32,1,0,-1,0\n"
    hits = table(raygrove("cast", "wall.obj", "--surface", stdin=rays).text)
    assert hits["t"] == pytest.approx([np.inf, 0.02], abs=1e-6)
    assert hits["y"][1] == pytest.approx(5400000.3, abs=1e-6)


def test_all_hits_are_never_cut_short(raygrove):
    sheets, rays = 150, 1200  # more than one buffer of output from one chunk of input
    corners = "".join(f"v 0 0 {z}\nv 4 0 {z}\nv 0 4 {z}\nf -3 -2 -1\n" for z in range(sheets))
    Path("sheets.obj").write_text(corners)
    raygrove("cast", "sheets.obj", "--mode", "all", "-o", "all.npy", stdin="1,1,-1,0,0,1\n" * rays)
    hits = np.load("all.npy")
    assert np.array_equal(hits["ray"], np.repeat(np.arange(rays), sheets))
    assert np.array_equal(hits["t"], np.tile(np.arange(sheets) + 1, rays))


@pytest.mark.parametrize("mode", ["closest", "all"])
def test_formats_and_threads_give_the_same_rows(raygrove, mode):
    rays = random_rays(20000)
    np.save("rays.npy", rays)
    np.savetxt("rays.csv", rays, delimiter=",")
    cast = ["cast", "cube.obj", "--mode", mode, "--rays"]
    raygrove(*cast, "rays.npy", "--threads", "1", "-o", "expected.npy")
    expected = np.load("expected.npy")
    assert np.isfinite(expected["t"]).sum() > 4000

    piped = raygrove(*cast, "rays.csv", "--threads", "5", "--format", "npy").stdout
    assert np.array_equal(np.load(io.BytesIO(piped)), expected)
    text = raygrove(*cast, "-", "--threads", "3", stdin=Path("rays.npy").read_bytes()).text
    parsed = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, dtype=expected.dtype)
    assert np.array_equal(parsed, expected)


def test_npy_results_keep_the_shape(raygrove):
    np.save("image.npy", random_rays(12).reshape(3, 4, 6))
    raygrove("cast", "cube.obj", "--rays", "image.npy", "-o", "hits.NPY")
    raygrove("cast", "cube.obj", "--rays", "image.npy", "--mode", "occluded", "-o", "any.npy")
    hits, occluded = np.load("hits.NPY"), np.load("any.npy")
    assert hits.shape == (3, 4) and occluded.dtype == bool
    assert np.array_equal(occluded, hits["primitive"] >= 0)


def test_no_rays_give_an_empty_table(raygrove):
    assert "no rays" in raygrove("cast", "cube.obj", "-o", "none.npy").errors
    assert np.load("none.npy").shape == (0,)
    np.save("none.npy", np.zeros((0, 6)))
    assert raygrove("cast", "cube.obj", "--rays", "none.npy").text == "t,primitive,instance,u,v\n"


def test_a_failure_leaves_the_earlier_output(raygrove):
    Path("hits.csv").write_text("earlier")
    raygrove("cast", "cube.obj", "-o", "hits.csv", stdin=RAYS * 9000 + "oops\n", status=1)
    assert Path("hits.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["cube.obj", "hits.csv"]


def test_an_unwritable_output_is_found_before_the_scene_is_read(raygrove):
    assert "no/hits.csv" in raygrove("cast", "absent.obj", "-o", "no/hits.csv", status=1).errors


def test_a_program_can_wait_for_each_answer(raygrove):
    arguments = [raygrove.path, "cast", "cube.obj", "--mode", "count", "--threads", "3"]
    with subprocess.Popen(arguments, stdin=-1, stdout=-1, bufsize=0) as process:
        process.stdin.write(b"1.5,0.5,-3,0,0,1\n")
        assert process.stdout.readline() + process.stdout.readline() == b"count\n2\n"
        process.stdin.write(b"1.5,0.5,1,0,0,1\n")
        assert process.stdout.readline() == b"1\n"
        process.stdin.write(b"oops\n")
        assert process.wait(timeout=60) == 1


def test_memory_does_not_grow_with_the_rays(raygrove):
    def peak_kilobytes(process):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    arguments = [raygrove.path, "cast", "cube.obj", "--threads", "2", "-o", "/dev/null"]
    with subprocess.Popen(arguments, stdin=-1, stderr=-1) as process:
        process.stdin.write(RAYS.encode() * 50_000)
        early = peak_kilobytes(process)
        process.stdin.write(RAYS.encode() * 400_000)
        assert peak_kilobytes(process) < early + 8000
        assert b"1,350,000 rays" in process.communicate()[1]
