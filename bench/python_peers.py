"""Compares the Python package with trimesh and embreex, Open3D, and the C library under it.

Times run from NumPy arrays to NumPy arrays. Needs `pip install . trimesh embreex open3d-cpu`.
"""

import argparse
import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
import open3d
import raygrove
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from python_support import Floats, best_seconds, duration, incoherent_rays, load_mesh
from trimesh.ray import ray_pyembree

Call = Callable[[], Any]


def compare(name: str, ours: Call, theirs: Call, tolerance: float = 0) -> None:
    """Both calls give an answer for each ray or point."""
    agreement = np.isclose(ours(), theirs(), rtol=0, atol=tolerance).mean()
    our_time, their_time = best_seconds(ours, theirs)
    print(
        f"{name:48}{duration(our_time)}{duration(their_time)}"
        f"{their_time / our_time:7.2f}{agreement:10.3%}",
        flush=True,
    )


def against_trimesh(
    mesh: Any, scene: raygrove.Scene, rays: tuple[Floats, Floats], threads: int
) -> None:
    ours, theirs = raygrove.trimesh.RayMeshIntersector(mesh), ray_pyembree.RayMeshIntersector(mesh)
    compare(
        "trimesh with embreex: first hits",
        lambda: scene.intersect(*rays, threads=threads).primitive,
        lambda: theirs.intersects_first(*rays),
    )
    compare(
        "  as mesh.ray, on all cores: intersects_first",
        lambda: ours.intersects_first(*rays),
        lambda: theirs.intersects_first(*rays),
    )
    some = rays[0][:200_000], rays[1][:200_000]
    compare(
        "  intersects_location, at most 200,000 rays",
        lambda: np.bincount(ours.intersects_location(*some)[1], minlength=len(some[0])),
        lambda: np.bincount(theirs.intersects_location(*some)[1], minlength=len(some[0])),
    )


def against_embreex(mesh: Any, scene: raygrove.Scene, rays: tuple[Floats, Floats]) -> None:
    embree = EmbreeScene()
    TriangleMesh(embree, np.array(mesh.vertices, np.float32), np.array(mesh.faces, np.int32))
    singles = [(o[None], d[None]) for o, d in zip(rays[0][:1000], rays[1][:1000], strict=True)]
    compare(
        "embreex: 1,000 one-ray calls, for the face",
        lambda: [scene.intersect(o, d).primitive for o, d in singles],
        lambda: [embree.run(o, d) for o, d in singles],
    )
    compare(
        "  for t and uv too",
        lambda: [scene.intersect(o, d).primitive for o, d in singles],
        lambda: [embree.run(o, d, output=1)["primID"] for o, d in singles],
    )


def against_open3d(
    mesh: Any, scene: raygrove.Scene, rays: tuple[Floats, Floats], threads: int
) -> None:
    theirs = open3d.t.geometry.RaycastingScene(threads)
    theirs.add_triangles(np.array(mesh.vertices, np.float32), np.array(mesh.faces, np.uint32))
    # Open3D gets its rays already in its own layout.
    some = rays[0][:50_000]
    table, points = map(open3d.core.Tensor.from_numpy, (np.hstack(rays), some))
    compare(
        "Open3D: ray casts",
        lambda: scene.intersect(*rays, threads=threads).t,
        lambda: theirs.cast_rays(table, threads)["t_hit"].numpy(),
        1e-5 * mesh.scale,
    )
    compare(
        "  with our normals too",
        lambda: scene.surfaces(*rays, scene.intersect(*rays, threads=threads), threads=threads)[1],
        lambda: theirs.cast_rays(table, threads)["primitive_normals"].numpy(),
        1e-3,
    )
    compare(
        "Open3D: occlusion",
        lambda: scene.occluded(*rays, threads=threads),
        lambda: theirs.test_occlusions(table, nthreads=threads).numpy(),
    )
    compare(
        "Open3D: counts",
        lambda: scene.count(*rays, threads=threads),
        lambda: theirs.count_intersections(table, threads).numpy(),
    )
    compare(
        "Open3D: signed distance, at most 50,000 points",
        lambda: scene.signed_distance(some, threads=threads),
        lambda: theirs.compute_signed_distance(points, threads).numpy(),
        1e-5 * mesh.scale,
    )


def against_c(path: str, mesh: Any, rays: tuple[Floats, Floats], threads: int) -> None:
    """C gets packed rays, and writes to memory that it has used before."""
    library = ctypes.CDLL(path)
    vertices, faces = np.array(mesh.vertices, np.float32), np.array(mesh.faces, np.uint32)
    # Zeros beyond the leading fields of rg_mesh and rg_query_options mean the defaults.
    c_mesh = (ctypes.c_size_t * 32)(
        vertices.ctypes.data, len(vertices), faces.ctypes.data, len(faces)
    )
    options, accel = (ctypes.c_uint * 64)(threads), ctypes.c_void_p()
    if library.rg_build(c_mesh, None, ctypes.byref(accel)):
        raise RuntimeError("rg_build failed")
    count = len(rays[0])
    table = np.column_stack((rays[0], np.zeros(count), rays[1], np.full(count, np.inf)))
    table, hits = table.astype(np.float32), np.zeros((count, 5), np.float32)

    def intersect() -> Any:
        library.rg_intersect(accel, table.ctypes, hits.ctypes, ctypes.c_size_t(count), options)
        return hits[:, 0]

    scene = raygrove.Scene(vertices, faces)
    compare("C: rg_intersect", lambda: scene.intersect(*rays, threads=threads).t, intersect)
    library.rg_free(accel)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", nargs="?", help="a closed mesh (default: a generated one)")
    parser.add_argument("--rays", type=int, default=10**6)
    parser.add_argument("--threads", type=int, default=0, help="default: all cores")
    parser.add_argument("--library", default="build/src/libraygrove.so")
    peers = ["trimesh", "embreex", "open3d", "c"]
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers)
    given = parser.parse_args()

    mesh = load_mesh(given.mesh)
    scene, rays = raygrove.Scene(mesh.vertices, mesh.faces), incoherent_rays(mesh, given.rays)
    print(f"{scene}, {scene.isa}, {given.rays:,} rays")
    print(f"{'':48}{'raygrove':>11}{'peer':>11}{'ratio':>7}{'agree':>10}")
    if "trimesh" in given.peers:
        against_trimesh(mesh, scene, rays, given.threads)
    if "embreex" in given.peers:
        against_embreex(mesh, scene, rays)
    if "open3d" in given.peers:
        against_open3d(mesh, scene, rays, given.threads)
    if "c" in given.peers:
        against_c(given.library, mesh, rays, given.threads)


if __name__ == "__main__":
    main()
