"""The intersector, against trimesh's own."""

import copy
import inspect
import pickle

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from raygrove.trimesh import RayMeshIntersector

Theirs = trimesh.ray.ray_triangle.RayMeshIntersector


def with_ray(mesh, intersector=RayMeshIntersector):
    mesh = mesh.copy()
    mesh.ray = intersector(mesh)
    return mesh


def by_ray_and_face(locations, rays, faces):
    order = np.lexsort((faces, rays))
    return locations[order], rays[order], faces[order]


@pytest.fixture
def few_rays(rays):
    return [np.float64(values[:300]) for values in rays]


def test_it_has_every_method_and_argument():
    for name, method in inspect.getmembers(Theirs, inspect.isfunction):
        if not name.startswith("_"):
            ours = inspect.signature(getattr(RayMeshIntersector, name)).parameters
            assert inspect.signature(method).parameters.keys() <= ours.keys()


def test_first_and_any(torus, few_rays):
    for name in "intersects_first", "intersects_any":
        got, expected = (getattr(c(torus), name)(*few_rays) for c in (RayMeshIntersector, Theirs))
        assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("multiple_hits", [True, False])
@pytest.mark.parametrize("offset", [0, 5e5])
def test_locations_and_ids(multiple_hits, offset, torus, few_rays):
    torus.apply_translation([offset + 0.1] * 3)
    arguments = {
        "ray_origins": few_rays[0] + offset,
        "ray_directions": few_rays[1],
        "multiple_hits": multiple_hits,
    }
    ours = RayMeshIntersector(torus)
    locations, rays, faces = ours.intersects_location(**arguments)
    got = by_ray_and_face(locations, rays, faces)
    expected = by_ray_and_face(*Theirs(torus).intersects_location(**arguments))
    assert_allclose(got[0], expected[0], rtol=1e-13, atol=1e-10)
    assert_array_equal(got[1:], expected[1:], strict=True)
    assert_array_equal(ours.intersects_id(**arguments), (faces, rays), strict=True)


def test_no_hits_and_no_rays(box):
    for intersector in RayMeshIntersector(box), RayMeshIntersector(trimesh.Trimesh()):
        for rays in ([[9, 9, 9]], [[1, 0, 0]]), (np.empty((0, 3)),) * 2:
            for multiple_hits in True, False:
                found = intersector.intersects_location(*rays, multiple_hits=multiple_hits)
                assert [values.shape for values in found] == [(0, 3), (0,), (0,)]
            assert intersector.intersects_first(*rays).tolist() == [-1] * len(rays[0])


def test_every_ray_that_touches_has_a_location(box):
    steps = np.linspace(0, 2, 5)
    origins = np.stack(np.meshgrid(steps, steps, [-1]), -1).reshape(-1, 3)
    locations, rays, _ = RayMeshIntersector(box).intersects_location(origins, [0, 0, 1])
    assert_array_equal(rays, np.repeat(np.arange(25), 2))
    assert_array_equal(locations[:, 2], [0, 2] * 25)


@pytest.mark.parametrize("max_hits", [None, 1, 3])
def test_rims_are_touched_between_and_behind_crossings(max_hits):
    squares = [(-1, 1), (0, 1), (-1, 0), (-1, 1), (0, 1), (-1, 0)]
    vertices = [(x, y, z) for z, xs in enumerate(squares) for x in xs for y in (-1, 1)]
    faces = [np.add(face, 4 * z) for z in range(6) for face in ((0, 2, 3), (0, 3, 1))]
    intersector = RayMeshIntersector(trimesh.Trimesh(vertices, faces))
    origins = [[5, 5, -1], [0, 0.5, -1], [0.5, 0.1, -1]]
    locations, rays, _ = intersector.intersects_location(origins, [0, 0, 1], max_hits=max_hits)
    assert locations[rays == 1, 2].tolist() == [0, 1, 2, 3, 4, 5][:max_hits]
    assert locations[rays != 1, 2].tolist() == [0, 1, 3, 4][:max_hits]


def test_duplicate_faces_give_one_location(box):
    doubled = trimesh.Trimesh(box.vertices, np.tile(box.faces, (2, 1)), process=False)
    locations, _, _ = RayMeshIntersector(doubled).intersects_location([0.5, 0.2, -1], [0, 0, 1])
    assert locations[:, 2].tolist() == [0, 2]


def test_many_layers_and_max_hits(sheets):
    intersector = RayMeshIntersector(trimesh.Trimesh(**trimesh.triangles.to_kwargs(sheets)))
    two_rays = np.zeros((2, 3)), [[0, 0, 1]] * 2
    assert intersector.intersects_id(*two_rays)[0].tolist() == [*range(1500)] * 2
    assert intersector.intersects_id(*two_rays, max_hits=3)[0].tolist() == [0, 1, 2] * 2


def test_contains(torus, box, few_rays):
    hollow = box + trimesh.creation.box(bounds=[[0.5] * 3, [1.5] * 3])
    inverted = trimesh.Trimesh(torus.vertices, torus.faces[:, ::-1])
    doubled = trimesh.Trimesh(torus.vertices, np.tile(torus.faces, (2, 1)), process=False)
    uneven = trimesh.Trimesh(torus.vertices, np.sort(torus.faces), process=False)
    two_sided = trimesh.Trimesh(torus.vertices, [*torus.faces, *inverted.faces], process=False)
    one_twice = trimesh.Trimesh(torus.vertices, [*uneven.faces, uneven.faces[0]], process=False)
    points = few_rays[0] * (1, 1, 0.3) + (0, 0, 0.3)
    for mesh in torus, inverted, hollow, doubled, uneven, two_sided, one_twice:
        expected = with_ray(mesh, Theirs).contains(points)
        assert expected.any()
        assert_array_equal(with_ray(mesh).contains(points), expected, strict=True)


def test_thickness_from_points_on_the_surface(torus):
    torus.apply_scale(1234.5)
    ours, theirs = with_ray(torus), with_ray(torus, Theirs)
    points, normals = torus.triangles_center[::9], torus.face_normals[::9]
    thickness = [
        trimesh.proximity.thickness(mesh, points, normals=normals, method="ray")
        for mesh in (ours, theirs)
    ]
    assert_allclose(*thickness)


def test_it_follows_the_mesh_and_survives_copying(box):
    mesh = with_ray(box)

    def first_height(mesh):
        return mesh.ray.intersects_location([[1, 0.5, -9]], [[0, 0, 1]])[0][0, 2]

    assert first_height(mesh) == 0
    mesh.apply_translation([0, 0, 1])
    assert first_height(mesh) == 1
    mesh.vertices[:, 2] += 1
    assert first_height(mesh) == 2
    twin = pickle.loads(pickle.dumps(mesh))
    twin.apply_translation([0, 0, 1])
    assert isinstance(twin.ray, RayMeshIntersector)
    assert (first_height(twin), first_height(mesh)) == (3, 2)
    assert copy.deepcopy(mesh.ray).intersects_any([[1, 1, -9]], [[0, 0, 1]]).all()


def test_wrong_rays_are_named(box):
    with pytest.raises(ValueError, match="ray_directions has shape"):
        RayMeshIntersector(box).intersects_first(np.zeros((4, 3)), np.ones((4, 2)))
    with pytest.raises(ValueError, match="ray_origins has 4 rows"):
        RayMeshIntersector(box).intersects_id(np.zeros((4, 3)), np.ones((5, 3)))
