"""The queries of a Scene. Each is one call to C, so that a single ray is quick too."""

from __future__ import annotations

from math import inf

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import mask_bits
from ._native import Structure, query
from ._results import AllHits, Cost, Hits, Nearest, Overlaps, Surfaces

# Several times quicker than calling a named tuple's class.
_as_named = tuple.__new__


class Queries:
    """The half of Scene that asks questions."""

    _structure: Structure

    def intersect(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = inf,
        *,
        mask: ArrayLike | None = None,
        cull_back_faces: bool = False,
        threads: int = 0,
    ) -> Hits:
        """The closest hit of each ray `origin + t * direction` with `tmin <= t <= tmax`.

        Args:
            origins, directions: Of shape (..., 3); they broadcast against each other, which gives
                the shape of the batch. Directions may have any length. A ray with a NaN or a zero
                direction misses.
            tmin, tmax: One number, or one for each ray.
            mask: 32 bits, for all rays or for each. A ray sees only the faces and instances whose
                masks share a bit with its own.
            cull_back_faces: Ignore faces whose corners run clockwise as the ray sees them.
            threads: The most to use; 0 for all cores. Results do not depend on it.
        """
        rays = origins, directions, tmin, tmax, None if mask is None else mask_bits(mask, "mask")
        arrays = query(self._structure, "intersect", rays, threads, cull_back_faces)
        return _as_named(Hits, arrays)

    def occluded(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = inf,
        *,
        mask: ArrayLike | None = None,
        cull_back_faces: bool = False,
        threads: int = 0,
    ) -> NDArray[np.bool_]:
        """Whether each ray hits anything. Quicker than `intersect`, whose arguments it takes."""
        rays = origins, directions, tmin, tmax, None if mask is None else mask_bits(mask, "mask")
        blocked: NDArray[np.bool_] = query(
            self._structure, "occluded", rays, threads, cull_back_faces
        )
        return blocked

    def count(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = inf,
        *,
        mask: ArrayLike | None = None,
        cull_back_faces: bool = False,
        threads: int = 0,
    ) -> NDArray[np.int32]:
        """How often each ray crosses the surface. It takes the arguments of `intersect`.

        A crossing through a shared edge or vertex counts once, so parity on a closed mesh is right.
        """
        rays = origins, directions, tmin, tmax, None if mask is None else mask_bits(mask, "mask")
        counts: NDArray[np.int32] = query(self._structure, "count", rays, threads, cull_back_faces)
        return counts

    def intersect_all(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        tmin: ArrayLike = 0.0,
        tmax: ArrayLike = inf,
        *,
        max_hits: int | None = None,
        mask: ArrayLike | None = None,
        cull_back_faces: bool = False,
        threads: int = 0,
    ) -> AllHits:
        """The crossings that `count` counts, in order: all, or each ray's nearest `max_hits`."""
        rays = origins, directions, tmin, tmax, None if mask is None else mask_bits(mask, "mask")
        arrays, counts, offsets = query(
            self._structure, "intersect_all", rays, threads, cull_back_faces, max_hits
        )
        return AllHits(counts, offsets, *arrays)

    def surfaces(
        self, origins: ArrayLike, directions: ArrayLike, hits: Hits | AllHits, *, threads: int = 0
    ) -> Surfaces:
        """The position and the geometric normal at the hits that these rays gave in this scene.

        For `AllHits`, pass a ray for each entry: `origins[hits.ray], directions[hits.ray]`.
        """
        if not isinstance(hits, Hits | AllHits):
            raise TypeError(f"hits must come from intersect or intersect_all, not {type(hits)}")
        rays = origins, directions, 0.0, inf
        fields = hits.t, hits.primitive, hits.instance, hits.uv
        return Surfaces(*query(self._structure, "surfaces", (*rays, *fields), threads))

    def trace_cost(self, origins: ArrayLike, directions: ArrayLike, *, threads: int = 0) -> Cost:
        """The steps and tests that `intersect` takes for each ray, as for a heat map."""
        rays = origins, directions, 0.0, inf
        return Cost(*query(self._structure, "trace_cost", rays, threads))

    def closest_point(self, points: ArrayLike, radius: float = inf, *, threads: int = 0) -> Nearest:
        """The closest surface point to each of `points`, of shape (..., 3), within `radius`.

        Point and region queries need the method "bvh" or "brute".
        """
        arrays = query(self._structure, "closest_point", (points,), threads, False, None, radius)
        return _as_named(Nearest, arrays)

    def contains(self, points: ArrayLike, *, threads: int = 0) -> NDArray[np.bool_]:
        """Whether each point is inside: exact for closed meshes, else by the winding number."""
        inside: NDArray[np.bool_] = query(self._structure, "contains", (points,), threads)
        return inside

    def signed_distance(self, points: ArrayLike, *, threads: int = 0) -> NDArray[np.float32]:
        """The distance from each point to the surface, negative inside."""
        distances: NDArray[np.float32] = query(
            self._structure, "signed_distance", (points,), threads
        )
        return distances

    def overlap_boxes(
        self, lower: ArrayLike, upper: ArrayLike, *, max_hits: int | None = None, threads: int = 0
    ) -> Overlaps:
        """The faces that touch each box, given by two corners of shape (..., 3).

        With `max_hits=0` they are only counted.
        """
        arrays, counts, offsets = query(
            self._structure, "overlap_boxes", (lower, upper), threads, False, max_hits
        )
        return Overlaps(counts, offsets, *arrays)

    def overlap_spheres(
        self, centers: ArrayLike, radii: ArrayLike, *, max_hits: int | None = None, threads: int = 0
    ) -> Overlaps:
        """The faces that touch each solid sphere. With `max_hits=0` they are only counted."""
        arrays, counts, offsets = query(
            self._structure, "overlap_spheres", (centers, radii), threads, False, max_hits
        )
        return Overlaps(counts, offsets, *arrays)
