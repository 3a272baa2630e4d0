"""Meshes for the examples, made from formulas. Y is up."""

import sys

import numpy as np
import raygrove
from numpy.typing import NDArray


def knot(steps: int = 400, sides: int = 48) -> raygrove.Scene:
    """A closed tube along a trefoil knot."""
    a = np.linspace(0, 2 * np.pi, steps, endpoint=False)
    path = np.stack(
        (np.sin(a) + 2 * np.sin(2 * a), np.cos(a) - 2 * np.cos(2 * a), -np.sin(3 * a)), axis=-1
    )
    tangent = np.roll(path, -1, axis=0) - np.roll(path, 1, axis=0)
    across = unit(np.cross(tangent, (0, 0, 1)))
    above = unit(np.cross(tangent, across))
    b = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None, None]
    vertices = path + 0.5 * (np.cos(b) * across + np.sin(b) * above)

    corner = np.arange(steps * sides).reshape(sides, steps)
    around, along = np.roll(corner, -1, axis=0), np.roll(corner, -1, axis=1)
    opposite = np.roll(around, -1, axis=1)
    faces = np.stack((corner, around, opposite, corner, opposite, along), axis=-1)
    return raygrove.Scene(vertices.reshape(-1, 3), faces.reshape(-1, 3))


def block() -> raygrove.Scene:
    """The cube from (0, 0, 0) to (1, 1, 1)."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return raygrove.Scene(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def given_or_knot() -> raygrove.Scene:
    """The files on the command line, if there are any."""
    return raygrove.load(sys.argv[1:]) if sys.argv[1:] else knot()


def unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
