"""Building, changing, describing and saving scenes."""

import copy
import doctest
import pickle
import typing

import numpy as np
import pytest
import raygrove
from numpy.testing import assert_allclose, assert_array_equal
from trimesh.transformations import translation_matrix

UP = (0.5, 0.25, -10), (0, 0, 1)


def test_the_example_in_the_docstring():
    assert doctest.testmod(raygrove) == (0, 3)


def test_the_types_name_every_method():
    assert typing.get_args(raygrove.Method) == raygrove.METHODS


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in raygrove.METHODS),
        {"quality": "fast"},
        {"quality": "high", "threads": 3},
    ],
    ids=str,
)
def test_every_structure_gives_the_same_hits(options, torus, ring, rays):
    scene = raygrove.Scene(torus.vertices, torus.faces, **options)
    assert scene.method == options.get("method", "bvh")
    assert scene.quality == options.get("quality", "default")
    for got, expected in zip(scene.intersect(*rays), ring.intersect(*rays), strict=True):
        assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("bvh-median", {"leaf_size": 1}),
        ("bvh-sah", {"buckets": 2}),
        ("octree", {"max_depth": 1}),
        ("kdtree", {"split_rule": "midpoint"}),
        ("bsp", {"candidates": 1}),
        ("grid", {"density": 0.5}),
    ],
)
def test_options_reach_their_method(method, options, torus):
    plain = raygrove.Scene(torus.vertices, torus.faces, method)
    tuned = raygrove.Scene(torus.vertices, torus.faces, method, **options)
    assert tuned.statistics() != plain.statistics()


def test_description(box, cube):
    assert (cube.geometry, cube.primitives, cube.skipped) == ("triangles", 12, 0)
    assert cube.bounds.tolist() == [[0, 0, 0], [2, 2, 2]]
    assert cube.statistics().references == 12
    assert repr(cube) == f"<raygrove.Scene: 12 triangles, bvh, {cube.memory_bytes / 1e3:.1f} kB>"
    assert_array_equal(cube.triangles(), box.triangles)


def test_an_empty_scene():
    for scene in raygrove.Scene([], []), raygrove.Scene.from_instances([], []):
        assert not scene.intersect(*UP).hit
        assert scene.signed_distance([0, 0, 0]) == np.inf


def test_a_bad_triangle_is_skipped_with_a_warning(sheets):
    sheets[0, 1, 0] = np.nan
    with pytest.warns(RuntimeWarning, match="skipped 1 of 1,500 triangles") as caught:
        scene = raygrove.Scene(sheets)
    assert caught[0].filename == __file__
    assert scene.intersect(*UP).primitive == 1


def test_the_scene_keeps_nothing_of_the_callers(box):
    vertices, faces = np.array(box.vertices, np.float32), np.array(box.faces, np.uint32)
    scene = raygrove.Scene(vertices, faces)
    vertices[:], faces[:] = 0, 10**9
    assert scene.intersect(*UP).t == 10
    scene.refit(box.vertices * 2)
    assert scene.intersect_all(*UP).t.tolist() == [10, 14]


def test_spheres():
    scene = raygrove.Scene.from_spheres([[0.5, 0.25, 0], [0.5, 0.25, 5]], [1, 2])
    hits = scene.intersect_all(*UP)
    assert_allclose(hits.t, [9, 11, 13, 17])
    assert hits.primitive.tolist() == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="radii has shape"):
        raygrove.Scene.from_spheres(np.zeros((3, 3)), [1, 2])


def test_instances(cube):
    ball = raygrove.Scene.from_spheres([[0.5, 0.25, 0]], 1)
    transforms = [np.diag([1, 1, -2, 1]), translation_matrix([0, 0, 5]), np.eye(4)]
    scene = raygrove.Scene.from_instances([cube, ball, cube], transforms, masks=[1, 2, 4])
    del cube, ball
    hits = scene.intersect([UP[0]] * 3, UP[1], mask=[7, 2, 4])
    assert_allclose(hits.t, [6, 14, 10])
    assert hits.instance.tolist() == [0, 1, 2]

    for moving in scene, pickle.loads(pickle.dumps(scene)):
        moving.update_instances([translation_matrix([0, 0, z])[:3] for z in (1, 2, 3)])
        assert_allclose(moving.intersect([UP[0]] * 3, UP[1], mask=[1, 2, 4]).t, [11, 11, 13])


def test_wrong_instances_are_named(cube):
    make = raygrove.Scene.from_instances
    with pytest.raises(ValueError, match=r"transforms\[1\] must end in the row"):
        make(cube, [np.eye(4), translation_matrix([1, 2, 3]).T])
    with pytest.raises(ValueError, match="transforms has shape"):
        make(cube, [np.eye(3)])
    with pytest.raises(ValueError, match="scenes has 2 items"):
        make([cube, cube], [np.eye(4)])
    with pytest.raises(ValueError, match="masks must"):
        make(cube, [np.eye(4)], masks=0)
    with pytest.raises(ValueError, match="instances of its own"):
        make(make(cube, np.eye(4)), np.eye(4))
    with pytest.raises(ValueError, match="transforms must hold 1"):
        make(cube, np.eye(4)).update_instances([np.eye(4)] * 2)
    with pytest.raises(ValueError, match="needs a scene of instances"):
        cube.update_instances()


@pytest.mark.parametrize("method", ["bvh", "kdtree"])
def test_refit(method, torus, rays):
    masks = 1 + np.arange(len(torus.faces)) % 2
    scene = raygrove.Scene(torus.vertices, torus.faces, method, masks=masks)
    moved = np.float32(torus.vertices * (0.5, 1, 3))
    scene.refit(moved)
    fresh = raygrove.Scene(moved, torus.faces, masks=masks)
    assert_array_equal(scene.intersect(*rays, mask=2).t, fresh.intersect(*rays, mask=2).t)
    with pytest.raises(ValueError, match="vertex"):
        scene.refit(moved[:-1])
    assert_array_equal(scene.intersect(*rays).t, fresh.intersect(*rays).t)


def test_instances_keep_a_shape_until_they_are_updated(box, cube):
    scene = raygrove.Scene.from_instances(cube, np.eye(4))
    cube.refit(box.vertices + np.array([0, 0, 5]))
    assert (cube.intersect(*UP).t, scene.intersect(*UP).t) == (15, 10)
    scene.update_instances()
    assert scene.intersect(*UP).t == 15


def test_saving_and_loading(torus, rays, tmp_path):
    scene = raygrove.Scene(torus.vertices, torus.faces, "octree")
    path = tmp_path / "tórus.grove"
    scene.save(path)
    for loaded, method in (raygrove.load(path), "octree"), (raygrove.load(str(path), "bvh"), "bvh"):
        assert loaded.method == method
        assert_array_equal(loaded.intersect(*rays).primitive, scene.intersect(*rays).primitive)
    with pytest.raises(ValueError, match="faces is needed"):
        loaded.refit(torus.vertices)
    loaded.refit(torus.vertices * 2, torus.faces)
    assert_array_equal(loaded.bounds, scene.bounds * 2)


@pytest.mark.parametrize("method", raygrove.METHODS)
def test_another_method_keeps_a_saved_scenes_masks_and_numbers(method, box, tmp_path):
    part = raygrove.Scene(box.vertices, box.faces, masks=np.where(box.face_normals[:, 2] < 0, 1, 2))
    ball = raygrove.Scene.from_spheres([[0.5, 0.25, 9]], 1)
    maps = [np.diag([1, 1, -1, 1]), np.diag([1, 1, 2, 1]), np.eye(4)]
    whole = raygrove.Scene.from_instances([part, ball, part], maps, masks=[2, 2, 1])
    for scene, t, instance in (part, [12], [0]), (whole, [8, 26, 30], [0, 1, 1]):
        scene.save(tmp_path / "saved.grove")
        hits = raygrove.load(tmp_path / "saved.grove", method).intersect_all(*UP, mask=2)
        assert (hits.t.tolist(), hits.instance.tolist()) == (t, instance)
        assert_array_equal(hits.primitive, scene.intersect_all(*UP, mask=2).primitive)
    with pytest.raises(ValueError, match=r"saved\.grove: buckets"):
        raygrove.load(tmp_path / "saved.grove", "bvh-sah", buckets=10**6)


def test_a_grove_file_needs_its_extension(cube, tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.grove"):
        cube.save(tmp_path / "cube.obj")


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copy_lives_its_own_life(duplicate, box, cube):
    twin = duplicate(cube)
    twin.refit(box.vertices + np.array([0, 0, 5]))
    assert (cube.intersect(*UP).t, twin.intersect(*UP).t) == (10, 15)


def test_loading_meshes(box, torus, tmp_path):
    box.export(tmp_path / "box.stl")
    torus.export(tmp_path / "torus.ply")
    scene = raygrove.load([tmp_path / "box.stl", tmp_path / "torus.ply"], quality="fast")
    assert_array_equal(scene.triangles(), np.concatenate((box.triangles, torus.triangles)))


def test_file_errors_name_the_file(cube, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.obj"):
        raygrove.load(tmp_path / "missing.obj")
    with pytest.raises(OSError, match=r"cube\.grove"):
        cube.save(tmp_path / "missing" / "cube.grove")
    path = tmp_path / "cut.grove"
    cube.save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"cut\.grove"):
        raygrove.load(path)
    with path.open("rb") as file, pytest.raises(TypeError, match="path must be"):
        raygrove.load(file)
