"""Each query, against answers known in closed form or from trimesh."""

import numpy as np
import pytest
import raygrove
import trimesh
from numpy.testing import assert_allclose, assert_array_equal


def test_hits_lie_on_their_faces(torus, ring, rays):
    origins, directions = rays
    hits = ring.intersect(origins, directions)
    hit = hits.hit
    assert 0.3 < hit.mean() < 0.9
    weights = np.column_stack((1 - hits.uv[hit].sum(1), hits.uv[hit]))
    on_faces = np.einsum("ij,ijk->ik", weights, torus.triangles[hits.primitive[hit]])
    assert_allclose(origins[hit] + hits.t[hit, None] * directions[hit], on_faces, atol=1e-4)
    assert_array_equal(hits.instance, np.where(hit, 0, raygrove.MISS))
    assert (hits.primitive[~hit] == raygrove.MISS).all() and np.isposinf(hits.t[~hit]).all()
    assert_array_equal(ring.occluded(origins, directions), hit)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_and_batch_size_change_nothing(threads, ring, rays):
    pieces = [ring.intersect(*(v[i : i + 15] for v in rays)).t for i in range(0, 30000, 15)]
    assert_array_equal(ring.intersect(*rays, threads=threads).t, np.concatenate(pieces))


def test_ranges_masks_and_culling(sheets):
    scene = raygrove.Scene(sheets[:3], masks=[1, 2, 2**31])
    ray = [0, 0, 0], [[0, 0, 1]] * 4
    assert scene.intersect(*ray, tmin=[0, 1.5, 3, 4]).t.tolist() == [1, 2, 3, np.inf]
    assert scene.count(*ray, 1.5, [1.75, 2, 9, 0]).tolist() == [0, 1, 2, 0]
    assert scene.intersect(*ray, mask=[3, 2, 2**31, 0]).primitive.tolist() == [0, 1, 2, -1]
    assert scene.intersect_all(*ray, mask=2**31 + 1).t.tolist() == [1, 3] * 4
    both_ways = [0, 0, 1.5], [[0, 0, 1], [0, 0, -1]]
    assert scene.occluded(*both_ways, cull_back_faces=True).tolist() == [False, True]


def test_a_crossing_through_an_edge_or_corner_counts_once(cube):
    hits = cube.intersect_all(
        [[1, 1, -3], [9, 9, 9], [-1, -1, -1]], [[0, 0, 1], [0, 0, 1], [1, 1, 1]]
    )
    assert hits.t.tolist() == [3, 5, 1, 3]
    assert hits.ray.tolist() == [0, 0, 2, 2]
    assert hits.offsets.tolist() == [0, 2, 2, 4]


@pytest.mark.parametrize("max_hits", [None, 0, 1, 20])
def test_all_hits_of_lists_long_and_short(max_hits, sheets, random):
    lengths = np.concatenate((random.integers(0, 5, 6000), random.integers(0, 90, 3000), [1500]))
    masks = random.integers(0, 8, len(lengths))
    hits = raygrove.Scene(sheets).intersect_all(
        np.zeros((len(lengths), 3)), [0, 0, 1], tmax=lengths + 0.5, mask=masks, max_hits=max_hits
    )
    lengths[masks == 0] = 0
    assert_array_equal(hits.counts, lengths)
    listed = np.concatenate([np.arange(length)[:max_hits] for length in lengths])
    assert_array_equal(hits.primitive, listed)
    assert_array_equal(hits.t, listed + 1)
    assert_array_equal(np.arange(len(listed)) - hits.offsets[hits.ray], listed)


def test_surfaces(torus, ring, rays):
    origins, directions = rays
    hits = ring.intersect(origins, directions)
    surfaces, hit = ring.surfaces(origins, directions, hits), hits.hit
    assert_allclose(surfaces.normal[hit], torus.face_normals[hits.primitive[hit]], atol=1e-5)
    expected = origins[hit] + hits.t[hit, None] * directions[hit]
    assert_allclose(surfaces.position[hit], expected, atol=1e-4)
    assert not surfaces.normal[~hit].any()

    every = ring.intersect_all(origins, directions)
    normals = ring.surfaces(origins[every.ray], directions[every.ray], every).normal
    assert_allclose(normals, torus.face_normals[every.primitive], atol=1e-5)


def test_hits_of_another_scene_are_refused(cube, ring, rays):
    with pytest.raises(ValueError, match="hit"):
        cube.surfaces(*rays, ring.intersect(*rays))


@pytest.mark.parametrize("radius", [1e-3, 1e4])
def test_spawned_rays_clear_their_surface(radius, random):
    ball = trimesh.creation.icosphere(2, radius)
    center = np.full(3, 1000 * radius)
    scene = raygrove.Scene(ball.vertices + center, ball.faces)
    outwards = random.normal(size=(5000, 3))
    surfaces = scene.surfaces(center, outwards, scene.intersect(center, outwards))
    assert not scene.occluded(surfaces.spawn(outwards), outwards).any()
    assert (scene.count(surfaces.spawn(-outwards), -outwards) == 1).all()


def test_point_queries_on_a_cube(cube, random):
    points = random.uniform(-1, 3, (40, 50, 3))
    beyond = abs(points - 1) - 1
    expected = np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(-1), 0)
    assert_allclose(cube.signed_distance(points), expected, atol=1e-6)
    assert_array_equal(cube.contains(points), expected < 0)
    nearest = cube.closest_point(points)
    assert_allclose(nearest.distance, abs(expected), atol=1e-6)
    assert_allclose(nearest.position[expected > 0], points.clip(0, 2)[expected > 0], atol=1e-6)
    assert_array_equal(cube.closest_point(points, radius=0.5).primitive >= 0, abs(expected) <= 0.5)


def test_overlaps(sheets):
    scene = raygrove.Scene(sheets)
    found = scene.overlap_boxes([0, 0, 1.5], [[1, 1, 1.75], [1, 1, 3.5], [1, 1, 1e4]])
    assert found.counts.tolist() == [0, 2, 1499]
    assert found.primitive.tolist() == [1, 2, *range(1, 1500)]
    assert found.region[:3].tolist() == [1, 1, 2]
    found = scene.overlap_spheres([[0, 0, 10], [0, 0, 20]], [0.5, 5.5], max_hits=2)
    assert found.counts.tolist() == [1, 11]
    assert found.primitive.tolist() == [9, 14, 15]


def test_a_method_without_point_queries_says_so(torus, rays):
    scene = raygrove.Scene(torus.vertices, torus.faces, method="grid")
    for points in (rays[0], rays[0][0]):
        with pytest.raises(NotImplementedError, match="grid"):
            scene.signed_distance(points)


def test_trace_cost(torus, ring, rays):
    brute = raygrove.Scene(torus.vertices, torus.faces, method="brute")
    assert (brute.trace_cost(*rays).tests == len(torus.faces)).all()
    assert 0 < ring.trace_cost(*rays).tests.mean() < len(torus.faces) / 5
