"""Inputs and timing for the Python benchmarks."""

import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def load_mesh(path: str | None) -> Any:
    """The file, or a bumpy ball of 327,680 triangles."""
    if path:
        return trimesh.load(path, force="mesh", process=False)
    ball = trimesh.creation.icosphere(7)
    ball.vertices *= 1 + 0.2 * np.sin(9 * ball.vertices).prod(axis=1, keepdims=True)
    return ball


def incoherent_rays(mesh: Any, count: int) -> tuple[Floats, Floats]:
    """From anywhere in the mesh's bounds, in any direction."""
    random = np.random.default_rng(0)
    origins = random.uniform(mesh.bounds[0], mesh.bounds[1], (count, 3))
    directions = trimesh.unitize(random.normal(size=(count, 3)))
    return origins.astype(np.float32), directions.astype(np.float32)


def best_seconds(*calls: Callable[[], object], budget: float = 1.0) -> list[float]:
    """The least time of each call. They take turns, so that a busy machine slows all alike."""
    # On one core, as under `taskset -c 0`, the time that other programs take can be left out.
    clock = time.process_time if len(os.sched_getaffinity(0)) == 1 else time.perf_counter
    best, repeats = [np.inf] * len(calls), [1] * len(calls)
    end, rounds = clock() + budget, 0
    while rounds < 3 or clock() < end:
        rounds += 1
        for i, call in enumerate(calls):
            start = clock()
            for _ in range(repeats[i]):
                call()
            best[i] = min(best[i], (clock() - start) / repeats[i])
            repeats[i] = 1 + int(1e-3 / best[i])
    return best


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    return f"{value:8.2f} {unit}"
