"""Cameras, rendering and picture files."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import raygrove
from numpy.testing import assert_allclose, assert_array_equal

CLOSE_UP = {"size": (8, 6), "eye": (1, 1, 3), "look_at": (1, 1, 0)}


def test_camera_rays():
    origins, directions = raygrove.camera_rays(
        (4, 2), eye=(5e6, 0.1, 0), look_at=(5e6, 0.1, -1), fov=90
    )
    assert origins.shape == directions.shape == (2, 4, 3)
    assert (origins == (5e6, 0.1, 0)).all()
    top_left = np.array([-1.5, 0.5, -1])
    assert_allclose(directions[0, 0], top_left / np.linalg.norm(top_left), rtol=1e-6)
    assert_allclose(directions[1, 3], directions[0, 0] * (-1, -1, 1), rtol=1e-6)


def test_a_camera_frames_a_scene(cube):
    hit = cube.intersect(*raygrove.camera_rays((60, 40), frame=cube)).hit
    assert hit.mean() > 0.1
    assert hit.sum() == hit[1:-1, 1:-1].sum()


def test_the_cornell_box():
    picture = raygrove.render(size=(24, 20), spp=40)
    assert picture.shape == (20, 24, 3) and picture.dtype == np.float32
    left, right = picture[8:12, :8].mean((0, 1)), picture[8:12, -8:].mean((0, 1))
    assert left[0] / left[1] > 1.5 * right[0] / right[1]
    assert_array_equal(raygrove.render(size=(24, 20), spp=40, threads=1, method="kdtree"), picture)
    assert (raygrove.render(size=(24, 20), spp=40, seed=1) != picture).any()


def test_a_convex_body_reflects_its_albedo_of_the_sky(box, cube, tmp_path):
    color = np.array([1, 2, 4])
    sky = np.full((4, 8, 3), color, float)
    raygrove.save_image(tmp_path / "sky.pfm", sky)
    box.export(tmp_path / "box.ply")
    instanced = raygrove.Scene.from_instances(cube, np.eye(4))
    for scene, env in (
        (cube, color),
        (tmp_path / "box.ply", sky),
        ([instanced], tmp_path / "sky.pfm"),
    ):
        picture = raygrove.render(scene, env=env, **CLOSE_UP)
        assert_allclose(picture.mean((0, 1)), 0.7 * color, rtol=0.02)
    assert not raygrove.render(cube, env=1, max_depth=1, **CLOSE_UP).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 64}, "size must be a width and a height"),
        ({"size": (0, 4)}, "size must be from 1"),
        ({"size": (2**16, 2**16)}, "pixels of size"),
        ({"spp": 0}, "spp must"),
        ({"eye": (1, 2)}, "eye has shape"),
        ({"up": (0, 0, 0)}, "up vector"),
        ({"fov": 0}, "fov must"),
        ({"env": -1}, "env must"),
        ({"env": np.ones((4, 8))}, "env has shape"),
        ({"lens_radius": -1}, "lens"),
    ],
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        raygrove.render(**arguments)


def test_what_is_left_out_is_reported(tmp_path):
    (tmp_path / "bare.obj").write_text("mtllib lost.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(RuntimeWarning, match=r"lost\.mtl"):
        raygrove.render(tmp_path / "bare.obj", (4, 4), 1)
    (tmp_path / "far.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1e30 0 0\nf 1 2 3\nf 2 3 4\n")
    with pytest.warns(RuntimeWarning, match="skipped 1 "):
        raygrove.render(tmp_path / "far.obj", (4, 4), 1)


def test_colours_for_the_screen():
    grey = raygrove.tone_map(np.outer([0, 0.1, 0.2, 1e9], np.ones(3)))
    assert grey[0].tolist() == [0] * 3 and grey[-1].tolist() == [255] * 3
    assert_array_equal(raygrove.tone_map([0.1] * 3, exposure=1), grey[2])
    heat = raygrove.heat_map([[-1, 0, 0.5, 1, np.inf]]).sum(-1).ravel()
    assert heat[0] == heat[1] < heat[2] < heat[3] == heat[4]


def test_picture_files(tmp_path, random):
    picture = random.random((5, 7, 3))
    raygrove.save_image(tmp_path / "a.pfm", picture)
    rows = np.frombuffer((tmp_path / "a.pfm").read_bytes()[-picture.size * 4 :], "<f4")
    assert_array_equal(rows.reshape(5, 7, 3)[::-1], picture.astype(np.float32))
    raygrove.save_image(tmp_path / "a.png", picture)
    raygrove.save_image(tmp_path / "b.PNG", raygrove.tone_map(picture))
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.PNG").read_bytes()
    raygrove.save_image(tmp_path / "a.exr", picture)
    assert (tmp_path / "a.exr").read_bytes().startswith(b"v/1\x01")
    with pytest.raises(TypeError, match="image must hold floats"):
        raygrove.save_image(tmp_path / "c.exr", raygrove.tone_map(picture))
    with pytest.raises(OSError, match=r"c\.png"):
        raygrove.save_image(tmp_path / "missing" / "c.png", picture)


@pytest.mark.parametrize("name", ["depth_image", "distance_volume", "sunlight"])
def test_examples(name, tmp_path, monkeypatch):
    folder = Path(__file__).parents[1] / "examples"
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr("sys.argv", [name])
    runpy.run_path(str(folder / f"{name}.py"), run_name="__main__")
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
