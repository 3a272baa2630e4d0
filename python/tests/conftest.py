import numpy as np
import pytest
import raygrove
import trimesh


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def box():
    """The cube [0, 2]^3."""
    return trimesh.creation.box(bounds=[[0, 0, 0], [2, 2, 2]])


@pytest.fixture
def cube(box):
    return raygrove.Scene(box.vertices, box.faces)


@pytest.fixture
def torus():
    """Its coordinates are ones that float32 holds."""
    mesh = trimesh.creation.torus(1, 0.4, 24, 12)
    return trimesh.Trimesh(mesh.vertices.astype(np.float32), mesh.faces)


@pytest.fixture
def ring(torus):
    return raygrove.Scene(torus.vertices, torus.faces)


@pytest.fixture
def rays(random):
    """Enough to fill several chunks on several threads. About half hit the torus."""
    origins = random.uniform(-2, 2, (30000, 3))
    targets = random.uniform(-1, 1, origins.shape) * (1, 1, 0.5)
    return origins.astype(np.float32), (targets - origins).astype(np.float32)


@pytest.fixture
def sheets():
    """Triangle i lies in z = i + 1, and covers the unit square."""
    corners = np.tile([[-1.0, -1, 0], [4, -1, 0], [-1, 4, 0]], (1500, 1, 1))
    corners[..., 2] = np.arange(1, 1501)[:, None]
    return corners
