"""Building, changing, describing and saving a Scene."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _native
from ._arguments import BuildOptions, Indices, Mesh, Method, Path, Quality, Tuning
from ._queries import Queries
from ._results import Statistics

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Geometry: TypeAlias = Literal["triangles", "spheres", "instances"]

_GEOMETRIES: dict[int, Geometry] = {0: "triangles", 1: "spheres", 3: "instances"}
_REASONS_TO_SKIP = {
    "triangles": "a coordinate that is not finite or is beyond 2**60",
    "spheres": "a negative radius, or a number that is not finite or is beyond 2**60",
    "instances": "a transform that is singular or not finite",
}


class _Info(NamedTuple):
    method: int
    quality: int
    geometry: int
    isa: str
    primitives: int
    skipped: int
    memory_bytes: int
    bounds: Sequence[Sequence[float]]


class _Placement(NamedTuple):
    """Instance i shows `parts[which[i]]`."""

    parts: list[Scene]
    which: Indices
    transforms: NDArray[np.float64]
    masks: Indices
    options: BuildOptions

    def build(self) -> _native.Structure:
        return _native.build_instances(tuple(part._structure for part in self.parts), *self[1:])


class Scene(Queries):
    """Geometry in an acceleration structure. Any number of threads may use it at once.

    Args:
        vertices: Of shape (n, 3), and copied. Float64 keeps its precision far from the origin.
        faces: Integers of shape (m, 3). Without them, every three vertices make a triangle, and
            `vertices` may have shape (m, 3, 3).
        method: One of `raygrove.METHODS`. All give the same hits; "bvh" is the fastest.
        masks: 32 bits for each face; see `intersect`.
        quality: For "bvh": "fast" builds sooner, and "high" traces faster.
        threads: The most to build with; 0 for all cores.
        leaf_size, max_depth, buckets, split_rule, candidates, density: Tune the other methods.

    A face with a coordinate that is not finite is skipped with a warning; the rest keep their
    indices.
    """

    _faces: Indices | None = None
    _placement: _Placement | None = None

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        method: Method = "bvh",
        *,
        masks: ArrayLike | None = None,
        **options: Unpack[Tuning],
    ) -> None:
        chosen = _arguments.build_options(method, options)
        mesh = _arguments.mesh_arrays(vertices, faces, masks)
        self._faces = mesh.faces
        self._structure = _native.build_mesh(mesh, chosen)
        self._report_skipped()

    @classmethod
    def from_spheres(
        cls, centers: ArrayLike, radii: ArrayLike, method: Method = "bvh", **options: Unpack[Tuning]
    ) -> Self:
        """A scene of exact spheres. `centers` has shape (n, 3), and `radii` is one number or n."""
        points = _arguments.rows(centers, "centers")
        table = np.empty((len(points), 4))
        table[:, :3] = points
        table[:, 3] = _arguments.one_each(
            _arguments.plain(radii, "radii"), "radii", len(points), np.float64
        )
        scene = cls._holding(
            _native.build_spheres(table, _arguments.build_options(method, options))
        )
        scene._report_skipped()
        return scene

    @classmethod
    def from_instances(
        cls,
        scenes: Scene | Sequence[Scene],
        transforms: ArrayLike,
        method: Method = "bvh",
        *,
        masks: ArrayLike = _arguments.UINT32_MAX,
        **options: Unpack[Tuning],
    ) -> Self:
        """A scene that shows other scenes in many places, and stores each only once.

        Args:
            scenes: One for all instances, or one for each. They have no instances of their own.
            transforms: Affine maps to the world, of shape (n, 4, 4) or (n, 3, 4). They may mirror.
            masks: 32 bits for each instance, not all zero; see `intersect`.
        """
        maps = _arguments.affine_rows(transforms)
        bits = _arguments.mask_bits(masks, "masks")
        if not bits.all():
            raise ValueError("masks must have at least one bit set for each instance")
        placement = _Placement(
            *_number_parts(scenes, len(maps)),
            maps,
            _arguments.one_each(bits, "masks", len(maps), np.uint32).copy(),
            _arguments.build_options(method, options),
        )
        scene = cls._holding(placement.build())
        scene._placement = placement
        scene._report_skipped()
        return scene

    def refit(
        self, vertices: ArrayLike, faces: ArrayLike | None = None, *, threads: int = 0
    ) -> None:
        """Moves the vertices of a mesh, much sooner than a new build.

        Queries slow down as the shape departs from the first. Those that are running finish on the
        old shape, and scenes that instance this one keep it until their `update_instances`.
        `faces` is needed only for a scene from a file.
        """
        self._require("triangles", "refit")
        if faces is None and self._faces is not None:
            mesh = Mesh(_arguments.vertex_array(vertices), self._faces, None)
        else:
            mesh = _arguments.mesh_arrays(vertices, faces, None)
        if mesh.faces is None and len(mesh.vertices) != 3 * self.primitives:
            raise ValueError("faces is needed, unless vertices holds three for each triangle")
        options = BuildOptions(threads=_arguments.integer(threads, "threads"))
        self._structure = _native.refit(self._structure, mesh, options)
        self._faces = mesh.faces
        self._report_skipped()

    def update_instances(self, transforms: ArrayLike | None = None, *, threads: int = 0) -> None:
        """Moves the instances, and takes up any refit of their scenes. Only the top is rebuilt."""
        self._require("instances", "update_instances")
        placement = self._placement or self._stored_placement()
        maps = placement.transforms if transforms is None else _arguments.affine_rows(transforms)
        if len(maps) != self.primitives:
            raise ValueError(f"transforms must hold {self.primitives} matrices")
        options = placement.options._replace(threads=_arguments.integer(threads, "threads"))
        placement = placement._replace(transforms=maps, options=options)
        self._structure = placement.build()
        self._placement = placement
        self._report_skipped()

    def save(self, path: Path) -> None:
        """Writes a .grove file for `load` and the command line, whole or not at all."""
        name = os.fsencode(path)
        if not _is_grove(name):
            raise ValueError(f"path must end in .grove, unlike {os.fsdecode(path)!r}")
        _native.save(self._structure, name)

    @property
    def method(self) -> Method:
        """The kind of structure."""
        return _native.METHODS[self._info().method]

    @property
    def quality(self) -> Quality:
        """The quality that it was built with."""
        return _arguments.QUALITIES[self._info().quality]

    @property
    def geometry(self) -> Geometry:
        """What its primitives are."""
        return _GEOMETRIES[self._info().geometry]

    @property
    def primitives(self) -> int:
        """The number of triangles, spheres or instances, the skipped ones included."""
        return self._info().primitives

    @property
    def skipped(self) -> int:
        """How many primitives were left out, for numbers that are not finite or out of range."""
        return self._info().skipped

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The lower and the upper corner, of shape (2, 3). Lower is above upper when empty."""
        return np.array(self._info().bounds)

    @property
    def memory_bytes(self) -> int:
        """The size of the structure, with its geometry and all that it instances."""
        return self._info().memory_bytes

    @property
    def isa(self) -> str:
        """The kernels in use: "avx512", "avx2", "neon" or "portable"."""
        return self._info().isa

    def statistics(self) -> Statistics:
        """Walks the whole structure and describes it."""
        return Statistics(*_native.statistics(self._structure))

    def triangles(self) -> NDArray[np.float64]:
        """The corners of each triangle, of shape (m, 3, 3). Skipped ones are NaN.

        They are in the order that `uv` refers to. So in a loaded scene, those of a mirrored part
        run clockwise as seen from outside.
        """
        self._require("triangles", "triangles")
        return _native.triangles(self._structure)

    def __repr__(self) -> str:
        noun = self.geometry[:-1] if self.primitives == 1 else self.geometry
        skipped = f" ({self.skipped:,} skipped)" if self.skipped else ""
        size = self.memory_bytes
        memory = f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"
        return f"<raygrove.Scene: {self.primitives:,} {noun}{skipped}, {self.method}, {memory}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_structure": _native.serialize(self._structure), "_placement": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _structure=_native.deserialize(state["_structure"]))

    @classmethod
    def _holding(cls, structure: _native.Structure) -> Self:
        scene = cls.__new__(cls)
        scene._structure = structure
        return scene

    def _info(self) -> _Info:
        return _Info(*_native.info(self._structure))

    def _stored_placement(self) -> _Placement:
        """For a scene from a file or a pickle."""
        structures, which, transforms, masks = _native.instances(self._structure)
        options = BuildOptions(self._info().method, self._info().quality)
        return _Placement([*map(Scene._holding, structures)], which, transforms, masks, options)

    def _require(self, geometry: Geometry, action: str) -> None:
        if self.geometry != geometry:
            raise ValueError(f"{action} needs a scene of {geometry}, not of {self.geometry}")

    def _report_skipped(self) -> None:
        if self.skipped:
            warnings.warn(
                f"skipped {self.skipped:,} of {self.primitives:,} {self.geometry}, "
                f"for {_REASONS_TO_SKIP[self.geometry]}",
                RuntimeWarning,
                stacklevel=3,
            )


def _is_grove(name: bytes) -> bool:
    return name.lower().endswith(b".grove")


def _number_parts(scenes: Scene | Sequence[Scene], count: int) -> tuple[list[Scene], Indices]:
    if isinstance(scenes, Scene):
        return [scenes], np.zeros(count, np.uint32)
    if len(scenes) != count:
        raise ValueError(f"scenes has {len(scenes)} items, but transforms has {count}")
    if not all(isinstance(scene, Scene) for scene in scenes):
        raise TypeError("scenes must hold only Scene objects")
    numbers: dict[Scene, int] = {}
    which = [numbers.setdefault(scene, len(numbers)) for scene in scenes]
    return list(numbers), np.array(which, np.uint32)


def load(
    path: Path | Sequence[Path], method: Method | None = None, **options: Unpack[Tuning]
) -> Scene:
    """The scene in a .grove, OBJ, PLY, STL, glTF or other file, or in several together.

    The options are those of `Scene`. A lone .grove file is used as it was saved, unless they ask
    for another structure. Faces are numbered in the order of the files; a file that is much smaller
    as instances gives a scene of instances.
    """
    if isinstance(path, io.IOBase):
        raise TypeError("path must be the name of a file, not an open one")
    paths = [path] if isinstance(path, str | bytes | os.PathLike) else path
    names = tuple(map(_arguments.existing_file, paths))
    if not names:
        raise ValueError("path is an empty list")
    chosen = _arguments.build_options(method or "bvh", options)
    if len(names) == 1 and _is_grove(names[0]):
        anew = method is not None or not options.keys() <= {"threads"}
        scene = Scene._holding(_native.load(names[0], chosen, anew))
    else:
        scene = Scene._holding(_native.build_files(names, chosen))
    scene._report_skipped()
    return scene
