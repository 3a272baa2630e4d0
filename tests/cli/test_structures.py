"""raygrove build, info and compare."""

import base64
import json
import os
import shutil
import struct
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

METHODS = ["bvh", "bvh-sah", "bvh-median", "kdtree", "bsp", "octree", "grid", "brute"]
QUICK = ["--size", "32x24", "--time", "0.001"]
AWKWARD_NAME = os.fsdecode(b'<script>"a"&amp;\\\t\xc3\xa9\xff.obj')
AWKWARD_TEXT = '<script>"a"&amp;\\\t\u00e9\ufffd.obj'


def info(raygrove, *arguments):
    return json.loads(raygrove("info", *arguments, "--json").stdout)


def compare(raygrove, *arguments):
    return json.loads(raygrove("compare", *QUICK, *arguments, "--json").stdout)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_structure_keeps_its_method_and_answers(raygrove, method):
    assert (
        "12 triangles" in raygrove("build", "cube.obj", "--accel", method, "-o", "c.grove").errors
    )
    assert info(raygrove, "c.grove")["method"] == method
    assert info(raygrove, "c.grove", "--accel", "bvh")["method"] == "bvh"
    rays = "1.5,0.5,-3,0,0,1\n1,1,1,0.3,2,-1\n"
    assert (
        raygrove("cast", "c.grove", stdin=rays).text
        == raygrove("cast", "cube.obj", stdin=rays).text
    )


@pytest.mark.parametrize("more", [[], ["--accel", "kdtree"], ["cube.obj"]])
def test_a_saved_mirrored_part_keeps_its_corners_and_its_front(raygrove, more):
    corners = struct.pack("<9f", 0, 0, -1, 4, 0, -1, 0, 4, -1)
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "scale": [-1, 1, 1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": "corners.bin"}],
    }
    Path("corners.bin").write_bytes(corners)
    Path("mirrored.gltf").write_text(json.dumps(document))
    raygrove("build", "mirrored.gltf", "-o", "m.grove")
    cast = ("cast", "m.grove", *more, "--surface", "--cull-back-faces")
    row = raygrove(*cast, stdin="-1,2,5,0,0,-1").text.splitlines()[1]
    assert [*map(float, row.split(","))] == [6, 0, 0, 0.25, 0.5, -1, 2, -1, 0, 0, 1]


def test_a_damaged_grove_file_is_named(raygrove):
    raygrove("build", "cube.obj", "-o", "c.grove")
    assert compare(raygrove, "c.grove", "--accel", "bvh")["triangles"] == 12
    os.truncate("c.grove", os.path.getsize("c.grove") - 9)
    assert "c.grove" in raygrove("info", "c.grove", status=1).errors


def test_info_describes_scene_and_structure(raygrove):
    facts = info(raygrove, "cube.obj", "cube.obj", "--accel", "bvh-median", "--leaf-size", "3")
    assert (facts["triangles"], facts["meshes"], facts["skipped"]) == (24, 2, 0)
    assert (facts["low_corner"], facts["high_corner"]) == ([0, 0, 0], [2, 2, 2])
    assert (facts["nodes"], facts["leaves"], facts["depth"], facts["references"]) == (15, 8, 3, 24)
    assert "\ntriangles     12\n" in raygrove("info", "cube.obj").text


def test_outline_is_obj_lines_down_to_a_depth(raygrove):
    def edges(depth):
        raygrove(
            "info",
            "cube.obj",
            "--accel",
            "bvh-median",
            "--outline",
            "o.obj",
            "--outline-depth",
            depth,
        )
        lines = [line.split() for line in Path("o.obj").read_text().splitlines()]
        vertices = np.array([line[1:] for line in lines if line[0] == "v"], float)
        return vertices[np.array([line[1:] for line in lines if line[0] == "l"], int) - 1]

    root = edges("0")
    assert np.linalg.norm(root[:, 1] - root[:, 0], axis=1) == pytest.approx([2] * 12, abs=1e-4)
    assert len(edges("1")) == 36


def test_compare_has_a_row_for_each_method(raygrove):
    results = compare(raygrove, "builtin:cornell")
    assert [row["method"] for row in results["methods"]] == METHODS
    assert results["camera_rays"] == 32 * 24 and results["bounce_rays"] > 300
    for row in results["methods"]:
        assert row["hits_agree"] and row["references_per_triangle"] >= 1
        assert row["build_seconds"] > 0 and row["bounce_mrays_per_second"] > 0
    assert results["methods"][-1]["tests_per_ray"] == results["triangles"]
    lines = raygrove("compare", "builtin:cornell", *QUICK).text.splitlines()
    assert [line.split()[0] for line in lines if " yes" in line] == METHODS


def test_compare_gives_no_figures_for_methods_that_lack_spheres(raygrove):
    pytest.importorskip("raygrove").Scene.from_spheres([[0, 0, 0]], 1).save("ball.grove")
    rows = compare(raygrove, "ball.grove")["methods"]
    assert [row["method"] for row in rows if "error" in row] == ["kdtree", "bsp", "octree", "grid"]


def test_a_slow_method_gets_fewer_rays_and_says_so(raygrove):
    arguments = ["builtin:building", "--accel", "brute", "--size", "256x256"]
    row = compare(raygrove, *arguments)["methods"][0]
    assert row["fewer_rays"] and row["camera_rays_timed"] < 256 * 256 and row["hits_agree"]
    assert "brute is timed on fewer rays" in raygrove("compare", *QUICK, *arguments).text


def test_compare_sees_a_scene_in_map_coordinates_and_an_empty_view(raygrove):
    Path("far.obj").write_text("v 0 5400000.1 0\nv 0.1 5400000.1 0\nv 0 5400000.2 0\nf 1 2 3\n")
    Path("near.obj").write_text("v 0 0.1 0\nv 0.1 0.1 0\nv 0 0.2 0\nf 1 2 3\n")
    near, far = (compare(raygrove, name, "--accel", "bvh") for name in ("near.obj", "far.obj"))
    assert far["bounce_rays"] == pytest.approx(near["bounce_rays"], rel=0.1) and far["bounce_rays"]
    away = compare(raygrove, "cube.obj", "--accel", "bvh", "--eye", "9,1,1", "--look-at", "10,1,1")
    assert away["bounce_rays"] == 0 and away["methods"][0]["bounce_mrays_per_second"] is None


def test_the_grid_suits_even_objects_but_not_the_stadium(raygrove):
    def tests_a_ray(scene):
        return compare(raygrove, scene, "--accel", "grid", "--density", "2")["methods"][0][
            "tests_per_ray"
        ]

    assert tests_a_ray("builtin:stadium") > 20 * tests_a_ray("builtin:even")


def test_a_sweep_trades_tests_for_steps(raygrove):
    coarse, fine = compare(raygrove, "builtin:building", "--sweep", "density=0.1,10")["methods"]
    assert (coarse["method"], coarse["sweep"], coarse["value"]) == ("grid", "density", 0.1)
    assert coarse["tests_per_ray"] > fine["tests_per_ray"]
    assert coarse["steps_per_ray"] < fine["steps_per_ray"]
    assert len(compare(raygrove, "cube.obj", "--sweep", "buckets")["methods"]) == 8


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_names_stay_text(raygrove):
    shutil.copy("cube.obj", AWKWARD_NAME)
    results = compare(raygrove, AWKWARD_NAME, "--report", "report.html")
    assert results["scene"] == info(raygrove, AWKWARD_NAME)["scene"] == [AWKWARD_TEXT]
    page = Page("report.html")
    assert AWKWARD_TEXT in page.text and "script" not in page.tags
    assert page.tags.count("tr") == 1 + len(METHODS) and len(page.addresses) == len(METHODS)
    for address in page.addresses:
        png = base64.b64decode(address.removeprefix("data:image/png;base64,"), validate=True)
        assert png.startswith(b"\x89PNG") and png.endswith(b"IEND\xaeB`\x82")
        width, height = struct.unpack(">II", png[16:24])
        assert 0 < width <= 32 and 0 < height <= 24
