"""raygrove distance, against the closed form for a cube."""

import io

import numpy as np
import pytest

POINTS = "x,y,z\n1,1.25,0.25\n-3,-3,-1\n1.5,0.5,3\n"


def cube_distance(points):
    beyond = np.abs(points - 1) - 1
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)


def measure(raygrove, *options, scene="cube.obj"):
    text = raygrove("distance", scene, *options, stdin=POINTS).text
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True)


def test_signed_unsigned_and_within_a_radius(raygrove):
    assert measure(raygrove)["distance"] == pytest.approx([-0.25, 19**0.5, 1])
    assert measure(raygrove, "--unsigned")["distance"] == pytest.approx([0.25, 19**0.5, 1])
    assert measure(raygrove, "--radius", "2")["distance"] == pytest.approx([-0.25, np.inf, 1])
    assert list(measure(raygrove, "--radius", "0.1")["distance"]) == [-np.inf, np.inf, np.inf]


def test_closest_point(raygrove):
    rows = measure(raygrove, "--closest")
    closest = np.stack([rows[f"closest_{axis}"] for axis in "xyz"], axis=1)
    assert closest == pytest.approx(np.array([[1, 1.25, 0], [0, 0, 0], [1.5, 0.5, 2]]))
    assert list(rows["primitive"]) == [0, 0, 2]
    assert np.array_equal(rows["distance"], measure(raygrove)["distance"])


def test_grid_as_an_array(raygrove):
    raygrove(
        "distance", "cube.obj", "--grid", "30x20x17", "--bounds", "-1,-2,0.5,3,2.5,4", "-o", "v.npy"
    )
    axes = np.linspace(-1, 3, 30), np.linspace(-2, 2.5, 20), np.linspace(0.5, 4, 17)
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    assert np.load("v.npy") == pytest.approx(cube_distance(points), abs=1e-5)


def test_grid_as_text_has_coordinates_and_surrounds_the_scene(raygrove):
    rows = measure(raygrove, "--grid", "3x3x1")
    assert set(rows["x"]) == {-0.1, 1, 2.1} and set(rows["z"]) == {1}
    points = np.stack([rows[axis] for axis in "xyz"], axis=1)
    assert rows["distance"] == pytest.approx(cube_distance(points), abs=1e-6)


def test_a_saved_structure_without_point_queries_still_serves(raygrove):
    raygrove("build", "cube.obj", "--accel", "kdtree", "-o", "cube.grove")
    assert np.array_equal(measure(raygrove, scene="cube.grove"), measure(raygrove))
    assert (
        "kdtree"
        in raygrove("distance", "cube.obj", "--accel", "kdtree", stdin=POINTS, status=1).errors
    )


def test_points_that_are_not_finite_are_counted(raygrove):
    done = raygrove("distance", "cube.obj", stdin="nan,0,0\n1,1,1\n0,inf,0\n")
    assert done.text.split() == ["distance", "inf", "-1", "inf"]
    assert "NaN or a number out of range: 2" in done.errors
