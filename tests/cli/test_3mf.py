"""3MF archives as real programs pack them."""

import re
import zipfile
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[1] / "io"
THUMBNAIL = (
    '<Relationship Id="picture" Target="/Metadata/thumbnail.png" Type="http://schemas.'
    'openxmlformats.org/package/2006/relationships/metadata/thumbnail"/>'
)


@pytest.fixture
def parts(raygrove):
    if "without Assimp" in raygrove("--version").text:
        pytest.skip("needs a build with Assimp")
    with zipfile.ZipFile(SAMPLES / "parts.3mf") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(parts):
    with zipfile.ZipFile("packed.3mf", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"made by a test"
        for name, data in parts.items():
            archive.writestr(name, data)
    return "packed.3mf"


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("thumbnail", [False, True])
def test_zip64_and_thumbnails_change_nothing(raygrove, parts, monkeypatch, zip64, thumbnail):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    if thumbnail:
        picture = (SAMPLES / "ramps/16-bit.png").read_bytes()
        parts = {"Metadata/": b"", "Metadata/thumbnail.png": picture, **parts}
        start = b"<Relationship "
        parts["_rels/.rels"] = parts["_rels/.rels"].replace(start, THUMBNAIL.encode() + start, 1)
    done = raygrove("cast", pack(parts), "--mode", "all", stdin="9.75,0.25,9,0,0,-1\n")
    assert [line.split(",")[1] for line in done.text.splitlines()] == ["t", "4", "9"]
    assert not done.errors


def test_what_cannot_be_read_names_its_cause(raygrove, parts):
    whole = Path(pack(parts)).read_bytes()
    Path("cut.3mf").write_bytes(whole[:-40])
    assert "truncated" in raygrove("info", "cut.3mf", status=1).errors
    Path("damaged.3mf").write_bytes(whole.replace(b"PK\1\2", b"PK??"))
    assert "ZIP directory is damaged" in raygrove("info", "damaged.3mf", status=1).errors
    several = pack({**parts, "3D/Objects/object_1.model": b"<model/>"})
    assert "several model parts" in raygrove("info", several, status=1).errors


def test_rounded_map_coordinates_are_reported(raygrove, parts):
    far = b'<build><item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 5400000.3 0"/></build>'
    parts = {name: re.sub(b"(?s)<build.*</build>", far, data) for name, data in parts.items()}
    assert "rounds map coordinates" in raygrove("info", pack(parts)).errors
