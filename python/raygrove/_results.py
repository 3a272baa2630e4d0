"""What queries return. Each array has the shape of the batch, then any axis of its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

MISS: Final = -1
"""The primitive and the instance of a miss."""


class Hits(NamedTuple):
    """The closest hit of each ray."""

    t: NDArray[np.float32]
    """The hit lies at `origin + t * direction`. Infinite on a miss."""
    primitive: NDArray[np.int32]
    """The face or the sphere; -1 on a miss."""
    instance: NDArray[np.int32]
    """0 in a scene without instances; -1 on a miss."""
    uv: NDArray[np.float32]
    """The weights of the face's second and third corner, on a last axis of 2."""

    @property
    def hit(self) -> NDArray[np.bool_]:
        """Whether each ray hit anything."""
        return self.primitive >= 0


class Nearest(NamedTuple):
    """The closest surface point to each point."""

    position: NDArray[np.float64]
    """On a last axis of 3. NaN if nothing is in reach."""
    distance: NDArray[np.float32]
    """Infinite if nothing is in reach."""
    primitive: NDArray[np.int32]
    instance: NDArray[np.int32]
    uv: NDArray[np.float32]


class Surfaces(NamedTuple):
    """The surface at each hit."""

    position: NDArray[np.float64]
    normal: NDArray[np.float32]
    """Unit length, towards the side from which the corners run anticlockwise. Zero on a miss."""
    clearance: NDArray[np.float32]
    """How far along the normal a new ray must start to be clear of the surface."""

    def spawn(self, directions: ArrayLike, *, threads: int = 0) -> NDArray[np.float64]:
        """Origins for rays in these directions that cannot hit the surface where they leave it."""
        origins: NDArray[np.float64] = _native.query(None, "spawn", (*self, directions), threads)
        return origins


class Cost(NamedTuple):
    """The work that finding each ray's closest hit takes."""

    steps: NDArray[np.int32]
    """Nodes or cells visited."""
    tests: NDArray[np.int32]
    """Primitives tested."""


class Statistics(NamedTuple):
    """The shape of a structure; where there are instances, of its top level."""

    nodes: int
    leaves: int
    references: int
    """Primitives in leaves, each as often as it is stored."""
    depth: int
    sah_cost: float
    """The expected steps plus tests of a random line through the bounds."""


@dataclass(frozen=True, eq=False)
class Lists:
    """A list for each item of the flattened batch, laid end to end in one-dimensional arrays."""

    counts: NDArray[np.int32]
    """The full length of each list, in the batch's shape. Above `max_hits`, it was cut short."""
    offsets: NDArray[np.intp]
    """Item i has the entries `offsets[i]:offsets[i + 1]`."""

    def _owners(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(self.counts.size), np.diff(self.offsets))


@dataclass(frozen=True, eq=False)
class AllHits(Lists):
    """Every crossing of each ray, nearest first, with the fields of `Hits`."""

    t: NDArray[np.float32]
    primitive: NDArray[np.int32]
    instance: NDArray[np.int32]
    uv: NDArray[np.float32]

    @cached_property
    def ray(self) -> NDArray[np.intp]:
        """The ray of each entry, as an index into the flattened batch."""
        return self._owners()


@dataclass(frozen=True, eq=False)
class Overlaps(Lists):
    """The faces that touch each region, in rising order."""

    primitive: NDArray[np.int32]
    instance: NDArray[np.int32]

    @cached_property
    def region(self) -> NDArray[np.intp]:
        """The region of each entry, as an index into the flattened batch."""
        return self._owners()
