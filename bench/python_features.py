"""Times every feature of the Python package on a tiny and a large input, conversions included."""

import argparse
import pickle
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import raygrove
import trimesh
from python_support import best_seconds, duration, incoherent_rays, load_mesh

Calls = dict[str, Callable[[], object]]


def query_calls(mesh: Any, count: int) -> Calls:
    scene = raygrove.Scene(mesh.vertices, mesh.faces)
    o, d = incoherent_rays(mesh, count)
    doubles = o.astype(float), d.astype(float)
    columns = np.asfortranarray(o), np.asfortranarray(d)
    lists, masks = (o.tolist(), d.tolist()), np.ones(count, int)
    hits = scene.intersect(o, d)
    surfaces, reach = scene.surfaces(o, d, hits), mesh.scale / 200
    ray = raygrove.trimesh.RayMeshIntersector(mesh)
    return {
        "intersect": lambda: scene.intersect(o, d),
        "intersect, float64": lambda: scene.intersect(*doubles),
        "intersect, Fortran order": lambda: scene.intersect(*columns),
        "intersect, lists": lambda: scene.intersect(*lists),
        "intersect, one origin": lambda: scene.intersect(doubles[0][0], d),
        "intersect, 4 rays from each origin": lambda: scene.intersect(o[::4, None], d[:4]),
        "intersect, masks": lambda: scene.intersect(o, d, mask=masks),
        "occluded": lambda: scene.occluded(o, d),
        "count": lambda: scene.count(o, d),
        "intersect_all": lambda: scene.intersect_all(o, d),
        "surfaces": lambda: scene.surfaces(o, d, hits),
        "spawn": lambda: surfaces.spawn(d),
        "trace_cost": lambda: scene.trace_cost(o, d),
        "closest_point": lambda: scene.closest_point(o),
        "contains": lambda: scene.contains(o),
        "signed_distance": lambda: scene.signed_distance(o),
        "overlap_boxes": lambda: scene.overlap_boxes(o, o + reach),
        "overlap_spheres": lambda: scene.overlap_spheres(o, reach),
        "trimesh: intersects_first": lambda: ray.intersects_first(*doubles),
        "trimesh: intersects_id": lambda: ray.intersects_id(*doubles),
        "trimesh: first locations": lambda: ray.intersects_location(*doubles, multiple_hits=False),
    }


def scene_calls(mesh: Any, count: int, folder: Path) -> Calls:
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    narrow = vertices.astype(np.float32), faces.astype(np.uint32)
    scene, part = raygrove.Scene(vertices, faces), raygrove.Scene(vertices, faces)
    centers = incoherent_rays(mesh, 1 + count // 10)[0] * 100
    transforms = np.tile(np.eye(4), (len(centers), 1, 1))
    transforms[:, :3, 3] = centers
    crowd = raygrove.Scene.from_instances(part, transforms)
    one = raygrove.Scene.from_instances(part, np.eye(4))
    mesh.export(folder / "mesh.ply")

    def refit_instanced() -> None:
        part.refit(vertices)
        one.update_instances()

    return {
        "Scene, float32 and uint32": lambda: raygrove.Scene(*narrow),
        "Scene, float64 and int64": lambda: raygrove.Scene(vertices, faces),
        "from_spheres, a tenth": lambda: raygrove.Scene.from_spheres(centers, mesh.scale),
        "from_instances, a tenth": lambda: raygrove.Scene.from_instances(part, transforms),
        "update_instances, a tenth": lambda: crowd.update_instances(transforms),
        "refit": lambda: scene.refit(vertices),
        "refit, instanced": refit_instanced,
        "statistics": scene.statistics,
        "triangles": scene.triangles,
        "save": lambda: scene.save(folder / "mesh.grove"),
        "load, saved": lambda: raygrove.load(folder / "mesh.grove"),
        "load, PLY": lambda: raygrove.load(folder / "mesh.ply"),
        "pickle and back": lambda: pickle.loads(pickle.dumps(scene)),
    }


def picture_calls(mesh: Any, count: int, folder: Path) -> Calls:
    scene, size = raygrove.Scene(mesh.vertices, mesh.faces), (int(count**0.5),) * 2
    rays, picture = raygrove.camera_rays(size, frame=scene), raygrove.render(scene, size, 1)
    return {
        "camera_rays": lambda: raygrove.camera_rays(size, frame=scene),
        "intersect, camera rays": lambda: scene.intersect(*rays),
        "render, 1 sample": lambda: raygrove.render(scene, size, 1),
        "tone_map": lambda: raygrove.tone_map(picture),
        "heat_map": lambda: raygrove.heat_map(picture[..., 0]),
        "save_image, PNG": lambda: raygrove.save_image(folder / "picture.png", picture),
        "save_image, EXR": lambda: raygrove.save_image(folder / "picture.exr", picture),
    }


def all_calls(mesh: Any, count: int, folder: Path) -> Calls:
    return (
        query_calls(mesh, count)
        | scene_calls(mesh, count, folder)
        | picture_calls(mesh, count, folder)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", nargs="?", help="the large mesh (default: a generated one)")
    parser.add_argument("--count", type=int, default=10**6, help="rays, points or pixels")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    given = parser.parse_args()

    mesh = load_mesh(given.mesh)
    print(f"tiny: 1 item, 12 triangles; large: {given.count:,}, {len(mesh.faces):,} triangles")
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        tiny = all_calls(trimesh.creation.box(), 1, Path(first))
        large = all_calls(mesh, given.count, Path(second))
        for name in filter(re.compile(given.only).search, tiny):
            times = [best_seconds(calls[name], budget=0.1)[0] for calls in (tiny, large)]
            print(f"{name:36}{duration(times[0])}{duration(times[1])}", flush=True)


if __name__ == "__main__":
    main()
