"""Fast, watertight ray casting, distance queries and path tracing on NumPy arrays.

>>> import raygrove
>>> scene = raygrove.Scene([[0, 0, 2], [1, 0, 2], [0, 1, 2]], [[0, 1, 2]])
>>> scene.intersect([0.2, 0.2, 0], [[0, 0, 1], [0, 0, -1]]).t
array([ 2., inf], dtype=float32)
"""

from . import _native
from . import trimesh as trimesh
from ._arguments import Method, Quality
from ._pictures import camera_rays, heat_map, render, save_image, tone_map
from ._results import MISS, AllHits, Cost, Hits, Nearest, Overlaps, Statistics, Surfaces
from ._scene import Scene, load

__version__ = _native.VERSION

METHODS: tuple[Method, ...] = _native.METHODS
"""The structures that `method` can name. The first is the default, and the fastest."""

# Without trimesh, which would hide the real one after `from raygrove import *`.
__all__ = [
    "METHODS",
    "MISS",
    "AllHits",
    "Cost",
    "Hits",
    "Method",
    "Nearest",
    "Overlaps",
    "Quality",
    "Scene",
    "Statistics",
    "Surfaces",
    "camera_rays",
    "heat_map",
    "load",
    "render",
    "save_image",
    "tone_map",
]
