"""raygrove render and merge: pictures, long renders, several processes, and bad requests."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

SMALL = ("--size", "24x16")
ABOVE_CUBE = ("cube.obj", "--eye", "1,9,1", "--look-at", "1,0,1")


def read_pfm(path):
    _, size, _, data = Path(path).read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(data, "<f4").reshape(height, width, 3)[::-1]


def files():
    return sorted(set(os.listdir()) - {"cube.obj"})


def same_bytes(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()


def test_with_no_scene_it_renders_a_cornell_box(raygrove):
    summary = raygrove("render", *SMALL, "--spp", "16", "-o", "box.pfm").errors
    assert summary.startswith("box.pfm: 24x16, 16 spp") and summary.count("\n") == 1
    picture = read_pfm("box.pfm")
    assert picture[8, 5].argmax() == 0 and picture[8, 18].argmax() == 1
    raygrove("render", *SMALL, "--spp", "1")
    assert Path("render.png").read_bytes().startswith(b"\x89PNG")
    assert files() == ["box.pfm", "render.png"]


def test_sky_depth_and_albedo(raygrove):
    view = (*ABOVE_CUBE, *SMALL, "--spp", "2", "--env", "1,2,4", "-o", "cube.pfm")
    raygrove("render", *view, "--max-depth", "2")
    assert read_pfm("cube.pfm")[8, 12] == pytest.approx([0.7, 1.4, 2.8])
    raygrove("render", *view, "--max-depth", "1", "--env-scale", "2")
    assert read_pfm("cube.pfm")[[8, 0], [12, 0]].tolist() == [[0, 0, 0], [2, 4, 8]]


def test_a_picture_serves_as_the_sky(raygrove):
    raygrove("render", *ABOVE_CUBE, *SMALL, "--env", "3", "--fov", "1", "-o", "sky.pfm")
    raygrove("render", *ABOVE_CUBE, *SMALL, "--env", "sky.pfm", "--spp", "1", "-o", "cube.pfm")
    assert read_pfm("cube.pfm")[0, 0] == pytest.approx([2.1] * 3)


def test_only_a_lamp_under_a_ceiling_is_dark_from_behind(raygrove):
    Path("lamp.mtl").write_text("newmtl lamp\nKd 0 0 0\nKe 5 5 5\n")
    for height, expected in ((1.99, 0), (1.5, 5)):
        corners = "".join(f"v {x} {height} {z}\n" for x, z in ((0.5, 0.5), (1.5, 0.5), (1, 1.5)))
        lamp = f"mtllib lamp.mtl\n{corners}usemtl lamp\nf -3 -2 -1\n"
        Path("room.obj").write_text(Path("cube.obj").read_text() + lamp)
        view = ("--eye", "1,1.995,1", "--look-at", "1,0,1", "--fov", "1", "--size", "1x1")
        raygrove("render", "room.obj", *view, "--max-depth", "1", "-o", "lamp.pfm")
        assert read_pfm("lamp.pfm").mean() == expected


def test_views_and_layers(raygrove):
    for view, expected in (("depth", [7] * 3), ("normal", [0, 1, 0]), ("albedo", [0.7] * 3)):
        raygrove("render", *ABOVE_CUBE, "--size", "15x15", "--view", view, "-o", "view.pfm")
        assert read_pfm("view.pfm")[7, 7] == pytest.approx(expected, abs=1e-5)
        assert not read_pfm("view.pfm")[0, 0].any()
    cost = (*ABOVE_CUBE, *SMALL, "--view", "cost", "--accel", "brute")
    assert "steps and tests" in raygrove("render", *cost, "-o", "cost.png").errors
    raygrove("render", *cost, "-o", "cost.pfm")
    assert read_pfm("cost.pfm")[8, 12, 0] >= 12
    raygrove("render", *ABOVE_CUBE, *SMALL, "--spp", "1", "--layers", "-o", "all.exr")
    for channel in (b"albedo.G", b"normal.X", b"\0Z\0"):
        assert channel in Path("all.exr").read_bytes()


def test_parts_merge_to_the_bits_of_one_render(raygrove):
    raygrove("render", *SMALL, "--spp", "9", "-o", "whole.pfm")
    raygrove("render", *SMALL, "--sample-range", "0:2", "-o", "a.png", "--threads", "1")
    raygrove("render", *SMALL, "--sample-range", "5:9", "-o", "c.checkpoint", "--accel", "kdtree")
    assert "2:5" in raygrove("merge", "c.checkpoint", "a.png", "-o", "gap.pfm").errors
    raygrove("render", *SMALL, "--sample-range", "2:5", "-o", "b.checkpoint")
    raygrove("merge", "c.checkpoint", "a.png", "b.checkpoint", "-o", "merged.pfm")
    assert same_bytes("merged.pfm", "whole.pfm")

    raygrove("merge", "c.checkpoint", "a.png", "-o", "filled.pfm.checkpoint")
    raygrove("render", *SMALL, "--spp", "9", "--resume", "-o", "filled.pfm")
    assert same_bytes("filled.pfm", "whole.pfm") and "filled.pfm.checkpoint" not in files()

    twice = raygrove("merge", "b.checkpoint", "b.checkpoint", status=1)
    assert "b.checkpoint: sample 2 would be counted twice" in twice.errors
    assert "not a raygrove checkpoint" in raygrove("merge", "cube.obj", status=1).errors


def held_samples(checkpoint):
    return int.from_bytes(Path(checkpoint).read_bytes()[36:40], "little")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_render_resumes_to_the_same_bits(raygrove, stop):
    endless = ("render", *SMALL, "--spp", "16000000", "--refresh", "0.01", "-o", "cut.pfm")
    with subprocess.Popen([raygrove.path, *endless], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not Path("cut.pfm").exists():
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode == -stop
    assert read_pfm("cut.pfm").mean() > 0.05

    total = ("--spp", str(held_samples("cut.pfm.checkpoint") + 3))
    refused = raygrove("render", "cube.obj", *SMALL, *total, "--resume", "-o", "cut.pfm", status=1)
    assert "cut.pfm.checkpoint: the samples are of another scene" in refused.errors
    raygrove("render", *SMALL, *total, "--resume", "-o", "cut.pfm")
    raygrove("render", *SMALL, *total, "-o", "whole.pfm")
    assert same_bytes("cut.pfm", "whole.pfm")


def test_a_time_limit_stops_and_an_unused_checkpoint_survives(raygrove):
    limited = ("render", *SMALL, "--time-limit", "0.01", "-o", "box.pfm")
    assert "time limit" in raygrove(*limited).errors
    first = Path("box.pfm.checkpoint").read_bytes()
    assert "--resume" in raygrove("render", *SMALL, "--spp", "1", "-o", "box.pfm").errors
    raygrove(*limited, "--seed", "1")
    assert Path("box.pfm.checkpoint.old").read_bytes() == first


def test_ranks_give_the_picture_of_one_process(raygrove):
    if not shutil.which("mpirun") or "without MPI" in raygrove("--version").text:
        pytest.skip("needs a build with MPI")
    job = ("render", *SMALL, "--spp", "301", "--refresh", "0.001")
    raygrove(*job, "-o", "one.pfm")
    raygrove("render", *SMALL, "--sample-range", "7:20", "-o", "three.pfm.checkpoint")
    # Shared memory only. Open MPI itself leaks, which a sanitized build would report.
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
    command = [*mpirun, "-n", "3", raygrove.path, *job, "--resume", "-o", "three.pfm"]
    settings = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("301 spp") == 1
    assert same_bytes("three.pfm", "one.pfm")


def test_denoising_comes_closer_or_says_how_to_get_it(raygrove):
    size = ("--size", "48x48", "--max-depth", "4")
    command = [raygrove.path, "render", *size, "--spp", "4", "--denoise", "-o", "smooth.pfm"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        assert "openimagedenoise.org" in done.stderr and files() == []
        pytest.skip("needs Open Image Denoise")
    raygrove("render", *size, "--spp", "4", "-o", "noisy.pfm")
    raygrove("render", *size, "--spp", "256", "-o", "true.pfm")
    smooth, noisy, true = (read_pfm(f"{name}.pfm")[16:] for name in ("smooth", "noisy", "true"))
    assert abs(smooth - true).mean() < 0.7 * abs(noisy - true).mean()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("-o", "missing/out.png"), 1, "missing/out.png"),
        (("--checkpoint", "missing/saved"), 1, "missing/saved"),
        (("-o", "out.gif"), 2, "out.gif"),
        (("absent.ply",), 1, "absent.ply"),
        (("--env", "absent.hdr"), 1, "absent.hdr"),
        (("--env", "1,-1,1"), 2, "negative"),
        (("--size", "65536x65536"), 1, "limit"),
        (("--env-scale", "2"), 2, "need --env"),
        (("--size", "0x5"), 2, "--size"),
        (("--crop", "700,0,200,10"), 2, "crop"),
        (("--sample-range", "5:5"), 2, "--sample-range"),
        (("--eye", "1,1,1", "--look-at", "1,1,1"), 2, "the same"),
        (("--camera", "2"), 2, "--camera"),
        (("--layers",), 2, ".exr"),
    ],
)
def test_bad_requests_fail_before_the_render_and_keep_the_output(
    raygrove, arguments, status, cause
):
    Path("render.png").write_text("earlier")
    assert cause in raygrove("render", "--spp", "16000000", *arguments, status=status).errors
    assert files() == ["render.png"] and Path("render.png").read_text() == "earlier"


def test_a_write_that_fails_keeps_the_earlier_picture(raygrove):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("box.pfm").write_text("earlier")
    command = [raygrove.path, "render", *SMALL, "--spp", "1", "-o", "box.pfm"]
    done = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert done.returncode == 1 and "box.pfm" in done.stderr
    assert files() == ["box.pfm"] and Path("box.pfm").read_text() == "earlier"
