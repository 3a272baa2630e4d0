"""Any array gives the same answer, and a wrong one is named."""

import numpy as np
import pytest
import raygrove
from numpy.testing import assert_array_equal


def assert_same(got, expected):
    for a, b in zip(got, expected, strict=True):
        assert_array_equal(a, b, strict=True)


def unaligned(array):
    table = np.zeros(len(array), [("flag", "u1"), ("xyz", array.dtype, 3)])
    table["xyz"] = array
    return table["xyz"]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(np.repeat(array, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "wide": lambda array: array.astype(array.dtype.kind + "8"),
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read-only": read_only,
    "list": np.ndarray.tolist,
    "memoryview": memoryview,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_agree(layout, torus, ring, rays):
    vertices, faces = np.array(torus.vertices, np.float32), np.array(torus.faces, np.int32)
    scene = raygrove.Scene(layout(vertices), layout(faces))
    assert_same(scene.intersect(*map(layout, rays)), ring.intersect(*rays))
    points = rays[0][:500]
    assert_same(scene.closest_point(layout(points)), ring.closest_point(points))


@pytest.mark.parametrize("dtype", np.typecodes["AllInteger"] + np.typecodes["Float"])
def test_every_type_of_number(dtype, box):
    faces = box.faces.astype(dtype) if np.dtype(dtype).kind != "f" else box.faces
    scene = raygrove.Scene(box.vertices.astype(dtype), faces)
    origins, direction = (
        np.array([[1, 1, 0], [1, 1, 1], [9, 1, 0]], dtype),
        np.eye(3, dtype=dtype)[2],
    )
    hits = scene.intersect(origins, direction, np.ones(3, dtype), np.array(5, dtype))
    assert hits.t.tolist() == [2, 1, np.inf]


@pytest.mark.parametrize(
    "shapes",
    [((), (5000,)), ((5000,), ()), ((70, 1), (90,)), ((9, 1, 300), (7, 1)), ((3000, 1), (1, 3))],
)
def test_broadcasting(shapes, ring, random):
    origins, directions = (random.normal(size=(*shape, 3)) for shape in shapes)
    shape = np.broadcast_shapes(*shapes)
    tmax = random.uniform(0, 3, shape[-1])
    flat = [np.broadcast_to(v, (*shape, 3)).reshape(-1, 3) for v in (origins, directions)]
    expected = ring.intersect(*flat, tmax=np.broadcast_to(tmax, shape).ravel())
    assert expected.hit.any()
    hits = ring.intersect(origins, directions, tmax=tmax)
    assert_same(hits, [field.reshape(shape + field.shape[1:]) for field in expected])
    assert all(field.flags.c_contiguous for field in hits)


def test_a_cropped_and_transposed_image(ring, rays):
    def view(array):
        return array.reshape(150, 200, *array.shape[1:])[3:-9, 100:7:-2].swapaxes(0, 1)

    assert_same(ring.intersect(*map(view, rays)), map(view, ring.intersect(*rays)))


def test_one_ray_gives_scalars(cube):
    hits = cube.intersect((1, 0.5, -3), (0, 0, 2))
    assert isinstance(hits.t, np.float32) and hits.t == 1.5 and hits.hit
    assert hits.uv.shape == (2,)
    assert cube.occluded((1, 1, -3), (0, 0, 1)) is np.True_
    assert cube.intersect([(1, 0.5, -3)], (0, 0, 2)).t.shape == (1,)


@pytest.mark.parametrize("nothing", [[], np.empty((0, 3)), np.empty((4, 0, 3), np.float32)])
def test_no_rays(nothing, cube):
    shape = np.shape(nothing)[:-1] or (0,)
    assert cube.intersect(nothing, nothing).uv.shape == (*shape, 2)
    assert cube.count([0, 0, 0], nothing).shape == shape
    assert cube.signed_distance(nothing).shape == shape
    assert cube.intersect_all(nothing, [0, 0, 1]).offsets.tolist() == [0]


def test_map_coordinates():
    corners = np.add([[-5, 0.30, -5], [5, 0.30, -5], [0, 0.30, 5]], [600000, 5400000, 0])
    wall, origin = raygrove.Scene(corners), (600000, 5400000.32, 0)
    for origins in (origin, [origin] * 2):
        t = wall.intersect(origins, np.float32([[0, 1, 0], [0, -1, 0]])).t
        assert t.tolist() == [np.inf, pytest.approx(0.02, abs=1e-6)]
    assert wall.closest_point(origin).position[1] == pytest.approx(5400000.30, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"origins": np.zeros((5, 2))}, ValueError, r"origins has shape \(5, 2\)"),
        ({"origins": 3.0}, ValueError, "origins has shape"),
        ({"origins": None}, TypeError, "origins must hold"),
        ({"origins": np.zeros((1,) * 31 + (2,))}, ValueError, "origins has shape"),
        ({"directions": np.ones((4, 3))}, ValueError, r"directions has shape \(4, 3\).*\(5,\)"),
        ({"directions": [[1, 2, 3], [1, 2]]}, ValueError, "directions is not a rectangular"),
        ({"directions": "abc"}, TypeError, "directions must hold"),
        ({"directions": np.ones((5, 3), complex)}, TypeError, "directions must hold"),
        ({"tmin": np.zeros(4)}, ValueError, "tmin has shape"),
        ({"tmax": np.zeros((5, 1))}, ValueError, "tmax has shape"),
        ({"mask": -1}, ValueError, "mask must"),
        ({"mask": 2**32}, ValueError, "mask must"),
        ({"mask": 1.5}, TypeError, "mask must"),
        ({"threads": -1}, ValueError, "threads must"),
        ({"threads": "all"}, TypeError, "threads must"),
    ],
)
def test_wrong_rays_are_named(arguments, error, message, cube):
    with pytest.raises(error, match=message):
        cube.intersect(**{"origins": np.zeros((5, 3)), "directions": np.ones((5, 3)), **arguments})


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"vertices": np.zeros((3, 2))}, ValueError, "vertices has shape"),
        ({"vertices": np.zeros((4, 3)), "faces": None}, ValueError, "faces is needed"),
        ({"faces": [[0, 1, 2, 0]]}, ValueError, "faces has shape"),
        ({"faces": [[0, 1, 2.0]]}, TypeError, "faces must hold integers"),
        ({"faces": [[0, 1, 2], [0, 1, 3]]}, ValueError, r"faces\[1\] uses vertex 3"),
        ({"faces": np.int8([[0, -1, 2]])}, ValueError, r"faces\[0\] uses vertex -1"),
        ({"faces": [[0, 1, 2**32 + 2]]}, ValueError, r"faces\[0\] uses vertex 4294967298"),
        ({"masks": [1, 2]}, ValueError, "masks has shape"),
        ({"method": "embree"}, ValueError, "method must be one of bvh, "),
        ({"quality": 2}, ValueError, "quality must"),
        ({"leaf_size": -4}, ValueError, "leaf_size must"),
        ({"method": "bvh-sah", "buckets": 10**6}, ValueError, "buckets"),
        ({"leafsize": 4}, TypeError, "leafsize is not an option"),
    ],
)
def test_wrong_meshes_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        raygrove.Scene(**{"vertices": np.eye(3), "faces": [[0, 1, 2]], **arguments})


def test_a_batch_too_large_to_hold(cube):
    origins = np.broadcast_to(np.zeros(3), (2**40, 1, 3))
    for count in (2**10, 2**40):
        with pytest.raises(MemoryError):
            cube.intersect(origins, np.broadcast_to(np.ones(3), (count, 3)))
