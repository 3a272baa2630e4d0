"""Checks and conversions of arguments. Queries have theirs in C, where they cost less."""

from __future__ import annotations

import numbers
import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native

Method: TypeAlias = Literal[
    "bvh", "bvh-sah", "bvh-median", "kdtree", "bsp", "octree", "grid", "brute"
]
Quality: TypeAlias = Literal["default", "fast", "high"]
Path: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"
Indices: TypeAlias = NDArray[np.uint32]

QUALITIES: tuple[Quality, ...] = ("default", "fast", "high")
UINT32_MAX = 2**32 - 1


class Tuning(TypedDict, total=False):
    """The options of a build besides its method. `Scene` describes them."""

    quality: Quality
    threads: int
    leaf_size: int
    max_depth: int
    buckets: int
    split_rule: Literal["sah", "midpoint"]
    candidates: int
    density: float


class BuildOptions(NamedTuple):
    """rg_build_options, where zero means the default."""

    method: int = 0
    quality: int = 0
    threads: int = 0
    leaf_size: int = 0
    max_depth: int = 0
    buckets: int = 0
    split_rule: int = 0
    candidates: int = 0
    density: float = 0.0


class Mesh(NamedTuple):
    """rg_mesh."""

    vertices: NDArray[np.floating[Any]]
    faces: Indices | None
    masks: Indices | None


def integer(value: Any, name: str, least: int = 0, most: int = UINT32_MAX) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return int(value)


def real(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def choice(value: Any, name: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def build_options(method: Method, tuning: Tuning) -> BuildOptions:
    options: dict[str, Any] = {"method": choice(method, "method", _native.METHODS)}
    for name, value in tuning.items():
        if name == "quality":
            options[name] = choice(value, name, QUALITIES)
        elif name == "split_rule":
            options[name] = choice(value, name, ("sah", "midpoint"))
        elif name == "density":
            options[name] = real(value, name)
        elif name in BuildOptions._fields:
            options[name] = integer(value, name)
        else:
            raise TypeError(
                f"{name} is not an option; these are: {', '.join(BuildOptions._fields)}"
            )
    return BuildOptions(**options)


def packed(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """The array as C reads it, copied only if it must be."""
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def plain(values: ArrayLike, name: str) -> NDArray[Any]:
    """An array of numbers, without the behaviour of any subclass."""
    return np.asarray(_native.numbers(values, name))


def rows(values: ArrayLike, name: str) -> NDArray[Any]:
    """An array of shape (n, 3)."""
    array = plain(values, name)
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"{name} has shape {array.shape}, but must have shape (n, 3)")
    return array


def one_each(values: NDArray[Any], name: str, count: int, dtype: DTypeLike) -> NDArray[Any]:
    if values.shape not in ((), (1,), (count,)):
        raise ValueError(f"{name} has shape {values.shape}, but must have shape ({count},)")
    return packed(np.broadcast_to(values, count), dtype)


def require_integers(array: NDArray[Any], name: str) -> None:
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, not {array.dtype}")


def mask_bits(values: ArrayLike, name: str) -> NDArray[Any]:
    array = plain(values, name)
    require_integers(array, name)
    if array.size and not 0 <= int(array.min()) <= int(array.max()) <= UINT32_MAX:
        raise ValueError(f"{name} must hold integers from 0 to 2**32 - 1")
    return array


def vertex_array(vertices: ArrayLike) -> NDArray[np.floating[Any]]:
    array = plain(vertices, "vertices")
    if array.shape[1:] == (3, 3):
        array = array.reshape(-1, 3)
    is_single = array.dtype.kind == "f" and array.itemsize <= 4
    return packed(rows(array, "vertices"), np.float32 if is_single else np.float64)


def face_array(faces: ArrayLike, vertex_count: int) -> Indices:
    """A copy that nobody else can change."""
    array = rows(faces, "faces")
    require_integers(array, "faces")
    if array.size and not 0 <= int(array.min()) <= int(array.max()) < vertex_count:
        wide = array.astype(np.float64)
        face, corner = np.argwhere((wide < 0) | (wide >= vertex_count))[0]
        raise ValueError(
            f"faces[{face}] uses vertex {array[face, corner]}, "
            f"but there are {vertex_count} vertices"
        )
    return array.astype(np.uint32, order="C")


def mesh_arrays(vertices: ArrayLike, faces: ArrayLike | None, masks: ArrayLike | None) -> Mesh:
    points = vertex_array(vertices)
    indices = None if faces is None else face_array(faces, len(points))
    if indices is None and len(points) % 3:
        raise ValueError(f"faces is needed, since {len(points)} vertices are not whole triangles")
    if masks is None:
        return Mesh(points, indices, None)
    count = len(points) // 3 if indices is None else len(indices)
    return Mesh(points, indices, one_each(mask_bits(masks, "masks"), "masks", count, np.uint32))


def affine_rows(transforms: ArrayLike) -> NDArray[np.float64]:
    """A copy of shape (n, 3, 4)."""
    array = plain(transforms, "transforms")
    if array.shape == (0,):
        return np.empty((0, 3, 4))
    if array.ndim not in (2, 3) or array.shape[-2:] not in ((3, 4), (4, 4)):
        raise ValueError(
            f"transforms has shape {array.shape}, but must have shape (n, 4, 4) or (n, 3, 4)"
        )
    array = array.reshape(-1, *array.shape[-2:])
    # Inverting a matrix leaves some rounding in its last row.
    if len(wrong := np.argwhere(abs(array[:, 3:] - (0, 0, 0, 1)) > 1e-6)):
        raise ValueError(
            f"transforms[{wrong[0, 0]}] must end in the row 0, 0, 0, 1, "
            "with its translation in the last column"
        )
    return array[:, :3].astype(np.float64, order="C")


def existing_file(path: Path) -> bytes:
    """Raises FileNotFoundError and its kin, which the library's statuses do not tell apart."""
    name = os.fsencode(path)
    os.stat(path)
    return name
