"""A stand-in for trimesh's intersectors: `mesh.ray = RayMeshIntersector(mesh)`."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import plain, rows
from ._scene import Scene

__all__ = ["RayMeshIntersector"]

_Indices = NDArray[np.int64]
_Flags = NDArray[np.bool_]
_Floats = NDArray[np.float32]
_Doubles = NDArray[np.float64]

# Along no edge or face that a model is likely to have.
_ASKEW = np.sqrt([2.0, 3.0, 5.0])


class _Snapshot:
    """What is derived from one state of the mesh."""

    def __init__(self, mesh: Any) -> None:
        self.key = hash(mesh)
        self.vertices, self.faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
        self.scene = Scene(self.vertices, self.faces)
        self.size = float(np.ptp(self.scene.bounds, axis=0).max())

    @cached_property
    def planes(self) -> _Doubles:
        """A normal of any length for each face, and its product with any point of the face."""
        first, second, third = (self.vertices.take(self.faces[:, i], axis=0) for i in range(3))
        normals = np.cross(second - first, third - first)
        return np.column_stack((normals, _dot(normals, first)))

    def refine(
        self, origins: _Doubles, directions: _Doubles, faces: _Indices, t: _Floats
    ) -> _Doubles:
        """`t` in double precision, which trimesh's own algorithms count on."""
        planes = self.planes.take(faces, axis=0)
        normals, rough = planes[:, :3], t.astype(np.float64)
        with np.errstate(all="ignore"):
            exact = (planes[:, 3] - _dot(normals, origins)) / _dot(normals, directions)
            # A ray almost in a face's plane may meet that plane far from the face.
            slack = 1e-3 * (rough + self.size / np.sqrt(_dot(directions, directions)))
            return np.where(abs(exact - rough) <= slack, exact, rough)


class RayMeshIntersector:
    """Answers `mesh.ray`'s queries with raygrove, and follows changes to the mesh.

    Rays are numbered in rising order, with their hits nearest first. `scale_to_box` is accepted
    as in trimesh's Embree intersector, but meshes of every size work without it.
    """

    def __init__(self, geometry: Any, scale_to_box: bool = True) -> None:
        self.mesh = geometry
        self._snapshot: _Snapshot | None = None

    @property
    def scene(self) -> Scene:
        """The mesh as it is now, for the queries that trimesh lacks."""
        return self._current().scene

    def intersects_first(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, **kwargs: Any
    ) -> _Indices:
        """The first face that each ray hits, or -1."""
        return self.scene.intersect(*_rays(ray_origins, ray_directions)).primitive.astype(np.int64)

    def intersects_any(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike, **kwargs: Any
    ) -> NDArray[np.bool_]:
        """Whether each ray hits the mesh."""
        return self.scene.occluded(*_rays(ray_origins, ray_directions))

    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int | None = None,
        return_locations: bool = False,
        **kwargs: Any,
    ) -> tuple[NDArray[Any], ...]:
        """The face and the ray of each hit, and with `return_locations` its position.

        A ray has one hit at each position, also where it meets an edge or duplicate faces.
        """
        snapshot = self._current()
        origins, directions = _rays(ray_origins, ray_directions)
        if multiple_hits:
            rays, primitives, t = _every_hit(snapshot.scene, origins, directions, max_hits)
        else:
            first = snapshot.scene.intersect(origins, directions)
            rays = np.flatnonzero(first.hit)
            primitives, t = first.primitive[rays], first.t[rays]
        faces = primitives.astype(np.int64)
        if not multiple_hits and not return_locations:
            return faces, rays
        origins, directions = (
            np.asarray(values.take(rays, axis=0), np.float64) for values in (origins, directions)
        )
        locations = origins + snapshot.refine(origins, directions, faces, t)[:, None] * directions
        if multiple_hits:
            kept = _distinct(rays, locations, 1e-9 * snapshot.size, max_hits)
            faces, rays, locations = faces[kept], rays[kept], locations[kept]
        return (faces, rays, locations) if return_locations else (faces, rays)

    def intersects_location(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int | None = None,
        **kwargs: Any,
    ) -> tuple[_Doubles, _Indices, _Indices]:
        """The position, the ray and the face of each hit."""
        faces, rays, locations = self.intersects_id(
            ray_origins, ray_directions, multiple_hits, max_hits, return_locations=True
        )
        return locations, rays, faces

    def contains_points(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether each of the points, of shape (n, 3), is inside the mesh.

        As in trimesh, and unlike in `Scene.contains`, the way that faces point does not matter:
        what lies within two shells is outside, and a face that is there twice counts once.
        """
        points, scene = _vectors(points, "points"), self.scene
        inside = scene.contains(points)
        lower, upper = scene.bounds
        doubtful = np.flatnonzero(((lower <= points) & (points <= upper)).all(axis=1))
        # The winding number stands unless the rays in both directions speak against it.
        for direction in _ASKEW, -_ASKEW:
            odd, distinctly_odd = _is_odd(scene, points.take(doubtful, axis=0), direction)
            doubtful = doubtful[np.where(inside[doubtful], ~(odd | distinctly_odd), distinctly_odd)]
        inside[doubtful] ^= True
        return inside

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_snapshot": None}

    def _current(self) -> _Snapshot:
        snapshot = self._snapshot
        if snapshot is None or snapshot.key != hash(self.mesh):
            snapshot = self._snapshot = _Snapshot(self.mesh)
        return snapshot


def _dot(a: _Doubles, b: _Doubles) -> _Doubles:
    products: _Doubles = np.einsum("ij,ij->i", a, b)
    return products


def _vectors(values: ArrayLike, name: str) -> NDArray[Any]:
    array = plain(values, name)
    return array[None] if array.shape == (3,) else rows(array, name)


def _rays(origins: ArrayLike, directions: ArrayLike) -> Sequence[NDArray[Any]]:
    pair = _vectors(origins, "ray_origins"), _vectors(directions, "ray_directions")
    if len(pair[0]) == len(pair[1]):
        return pair
    if 1 not in map(len, pair):
        raise ValueError(f"ray_origins has {len(pair[0])} rows, but ray_directions {len(pair[1])}")
    return np.broadcast_arrays(*pair)


def _every_hit(
    scene: Scene, origins: NDArray[Any], directions: NDArray[Any], max_hits: int | None
) -> tuple[_Indices, NDArray[np.int32], _Floats]:
    """The ray, the face and `t` of each crossing, and of each touch of the mesh's rim."""
    crossings = scene.intersect_all(origins, directions, max_hits=max_hits)
    found = [(crossings.ray, crossings.primitive, crossings.t)]

    # Touches are closest hits but no crossings, so they lie in the gaps around those.
    rays = np.concatenate((crossings.ray, np.arange(len(origins))))
    tmin, tmax = np.zeros(len(rays), np.float32), np.full(len(rays), np.inf, np.float32)
    later = len(crossings.t)
    tmin[:later] = np.nextafter(crossings.t, np.inf)
    gap_before = np.arange(-1, later - 1)
    crossed = np.flatnonzero(np.diff(crossings.offsets))
    gap_before[crossings.offsets[crossed]] = later + crossed
    tmax[gap_before] = np.nextafter(crossings.t, -np.inf)
    for _ in itertools.count() if max_hits is None else range(max_hits):
        hits = scene.intersect(
            origins.take(rays, axis=0), directions.take(rays, axis=0), tmin, tmax
        )
        met = np.flatnonzero(np.isfinite(hits.t))
        if not len(met):
            break
        rays, tmin, tmax = rays[met], np.nextafter(hits.t[met], np.inf), tmax[met]
        found.append((rays, hits.primitive[met], hits.t[met]))
    if len(found) == 1:
        return found[0]
    rays, faces, t = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((t, rays))
    return rays[order], faces[order], t[order]


def _is_odd(scene: Scene, points: NDArray[Any], direction: _Doubles) -> tuple[_Flags, _Flags]:
    """Of each ray's crossings: as they are, and with coincident faces counting once."""
    crossings = scene.intersect_all(points, direction)
    rays, t = crossings.ray, crossings.t
    repeats = rays[1:][(rays[1:] == rays[:-1]) & (t[1:] <= np.nextafter(t[:-1], np.inf))]
    distinct = crossings.counts - np.bincount(repeats, minlength=len(points))
    return crossings.counts % 2 == 1, distinct % 2 == 1


def _distinct(
    rays: _Indices, locations: _Doubles, tolerance: float, max_hits: int | None
) -> _Indices | slice:
    """Selects the first hit of a ray at each position, up to `max_hits` for each ray."""
    steps = np.diff(locations, axis=0)
    repeats = (rays[1:] == rays[:-1]) & (_dot(steps, steps) <= tolerance**2)
    if max_hits is None and not repeats.any():
        return slice(None)
    kept = np.delete(np.arange(len(rays)), np.flatnonzero(repeats) + 1)
    if max_hits is None:
        return kept
    rank = np.arange(len(kept)) - np.searchsorted(rays[kept], rays[kept])
    return kept[np.flatnonzero(rank < max_hits)]
