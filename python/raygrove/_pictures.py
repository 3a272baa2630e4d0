"""Camera rays, rendering and picture files. A picture is (height, width, 3), top row first."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import (
    Method,
    Path,
    Quality,
    build_options,
    existing_file,
    integer,
    packed,
    plain,
    real,
)
from ._scene import Scene

_MOST_PIXELS_A_SIDE = 2**16
_MOST_PIXELS = 2**28
_MOST_SAMPLES = 2**24


class CameraWish(NamedTuple):
    """rg_camera_request."""

    eye: tuple[float, ...] | None
    look_at: tuple[float, ...] | None
    up: tuple[float, ...] | None
    fov: float


def camera_rays(
    size: tuple[int, int],
    *,
    eye: ArrayLike | None = None,
    look_at: ArrayLike | None = None,
    up: ArrayLike | None = None,
    fov: float | None = None,
    frame: Scene | None = None,
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The origins and the unit directions of a pinhole camera, each of shape (height, width, 3).

    Args:
        size: The width and the height.
        eye, look_at: What is left out is chosen to show all of `frame`.
        up: +y by default.
        fov: The vertical field of view in degrees; 40 by default.
    """
    if frame is None and (eye is None or look_at is None):
        raise ValueError("give both eye and look_at, or a scene to frame")
    bounds = np.zeros((2, 3)) if frame is None else frame.bounds
    rays = _native.camera_rays(_camera(eye, look_at, up, fov), bounds.tolist(), _size(size))
    directions = rays[..., 4:7].astype(np.float32)
    return np.broadcast_to(rays[0, 0, :3].copy(), directions.shape), directions


def render(
    scene: Scene | Path | Sequence[Scene | Path] | None = None,
    size: tuple[int, int] = (640, 480),
    spp: int = 64,
    *,
    eye: ArrayLike | None = None,
    look_at: ArrayLike | None = None,
    up: ArrayLike | None = None,
    fov: float | None = None,
    lens_radius: float = 0.0,
    focus_distance: float = 0.0,
    env: ArrayLike | Path | None = None,
    max_depth: int = 0,
    seed: int = 0,
    denoise: bool = False,
    method: Method = "bvh",
    quality: Quality = "default",
    threads: int = 0,
) -> NDArray[np.float32]:
    """Path-traces a picture, and returns its linear radiance.

    Args:
        scene: A file with its materials, lights and camera; a `Scene`, which is grey; or a list of
            these. None gives a Cornell box.
        size: The width and the height.
        spp: Samples for each pixel.
        eye, look_at, up, fov: Change the file's camera, or one that frames the scene.
        lens_radius, focus_distance: For depth of field. A distance of 0 focuses on the middle.
        env: The sky: a colour, or a latitude-longitude map as a file or an array of linear RGB.
            By default a scene without lights gets daylight.
        max_depth: 1 shows emitters only, and 2 adds direct light; 0 sets no limit.
        denoise: Use Open Image Denoise, which must be installed.
    """
    return _native.render(
        _sources(scene),
        _camera(eye, look_at, up, fov),
        _size(size),
        integer(spp, "spp", 1, _MOST_SAMPLES),
        integer(max_depth, "max_depth"),
        integer(seed, "seed", 0, 2**64 - 1),
        (real(lens_radius, "lens_radius"), real(focus_distance, "focus_distance")),
        *_sky(env),
        denoise,
        build_options(method, {"quality": quality, "threads": threads}),
    )


def tone_map(radiance: ArrayLike, exposure: float = 0.0) -> NDArray[np.uint8]:
    """Linear RGB of shape (..., 3), times `2**exposure`, as sRGB bytes. Highlights roll off."""
    rgb = plain(radiance, "radiance")
    if rgb.shape[-1:] != (3,):
        raise ValueError(f"radiance has shape {rgb.shape}, but must have shape (..., 3)")
    return _native.tone_map(packed(rgb, np.float32), real(exposure, "exposure")).reshape(rgb.shape)


def heat_map(fractions: ArrayLike) -> NDArray[np.uint8]:
    """sRGB bytes on a new last axis, from dark at 0 to bright at 1. Other values are clamped."""
    values = packed(plain(fractions, "fractions"), np.float32)
    return _native.heat_map(values).reshape(*values.shape, 3)


def save_image(path: Path, image: ArrayLike) -> None:
    """Writes a PNG, EXR or PFM file, whole or not at all.

    Floats are linear radiance, which a PNG gets tone-mapped. A PNG also takes uint8, as sRGB.
    """
    name = os.fsencode(path)
    pixels = _picture(image, "image")
    is_png, is_linear = _native.is_png(name), pixels.dtype.kind == "f"
    if not is_linear and not (is_png and pixels.dtype == np.uint8):
        raise TypeError(f"image must hold floats, or for a PNG uint8, not {pixels.dtype}")
    if is_png and is_linear:
        pixels = tone_map(pixels)
    _native.save_image(name, packed(pixels, np.uint8 if is_png else np.float32), pixels.shape[1])


def _size(size: Sequence[int], name: str = "size") -> tuple[int, int]:
    if np.shape(size) != (2,):
        raise ValueError(f"{name} must be a width and a height, not {size!r}")
    width, height = (integer(side, f"each side of {name}", 1, _MOST_PIXELS_A_SIDE) for side in size)
    integer(width * height, f"the pixels of {name}", 1, _MOST_PIXELS)
    return width, height


def _picture(values: ArrayLike, name: str) -> NDArray[Any]:
    array = plain(values, name)
    if array.ndim != 3 or array.shape[2] != 3:
        raise ValueError(f"{name} has shape {array.shape}, but must have shape (height, width, 3)")
    _size(array.shape[:2], name)
    return array


def _vector(values: ArrayLike | None, name: str) -> tuple[float, ...] | None:
    if values is None:
        return None
    array = plain(values, name)
    if array.shape != (3,):
        raise ValueError(f"{name} has shape {array.shape}, but must have shape (3,)")
    return tuple(map(float, array))


def _camera(
    eye: ArrayLike | None, look_at: ArrayLike | None, up: ArrayLike | None, fov: float | None
) -> CameraWish:
    if fov is not None and not 0 < real(fov, "fov") < 180:
        raise ValueError(f"fov must be between 0 and 180 degrees, not {fov}")
    return CameraWish(_vector(eye, "eye"), _vector(look_at, "look_at"), _vector(up, "up"), fov or 0)


def _sources(
    scene: Scene | Path | Sequence[Scene | Path] | None,
) -> tuple[bytes | _native.Structure, ...]:
    if scene is None:
        return ()
    parts = [scene] if isinstance(scene, Scene | str | bytes | os.PathLike) else scene
    if not isinstance(parts, Sequence):
        raise TypeError(f"scene must be a Scene, a path or a list of these, not {type(scene)}")
    if not parts:
        raise ValueError("scene is an empty list")
    return tuple(
        part._structure if isinstance(part, Scene) else existing_file(part) for part in parts
    )


def _sky(
    env: ArrayLike | Path | None,
) -> tuple[Sequence[float], bytes | NDArray[np.float32] | None]:
    """A colour, which is negative for the default sky, and the map that it multiplies."""
    if env is None:
        return (-1, -1, -1), None
    if isinstance(env, str | bytes | os.PathLike):
        return (1, 1, 1), existing_file(env)
    values = plain(env, "env")
    if not ((values >= 0) & (values <= np.finfo(np.float32).max)).all():
        raise ValueError("env must be finite and not negative")
    if values.shape in ((), (3,)):
        return np.broadcast_to(values, 3).tolist(), None
    rgba = np.ones((*_picture(values, "env").shape[:2], 4), np.float32)
    rgba[..., :3] = values
    return (1, 1, 1), rgba
