"""Tables as people save them read like the clean one, and bad ones say where they are bad."""

import io
from pathlib import Path

import numpy as np
import pytest

HEADER = "ox,oy,oz,dx,dy,dz\n"
ROWS = "1.5,0.5,-3,0,0,1\n0.25,1.125,1234.5,0,0,-2\n"
CLEAN = HEADER + ROWS
RAYS = np.loadtxt(io.StringIO(ROWS), delimiter=",")
DISTANCES = ["t", "3", "616.25"]


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(line) for line in text.splitlines())


def decimal_commas(separator):
    return CLEAN.replace(",", separator).replace(".", ",")


def distances(done):
    return [line.split(",")[0] for line in done.text.splitlines()]


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


TEXTS = {
    "clean": CLEAN,
    "no header": ROWS,
    "no final newline": ROWS.strip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + ROWS,
    "utf-16": CLEAN.encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": each_line("  {} \n").replace(",", " \t "),
    "padded": CLEAN.replace(",", " , "),
    "empty rows": "\n" + each_line("{}\n\n  \n,,,,,\n"),
    "trailing separator": each_line("{},\n"),
    "quoted": each_line('"{}"\n').replace(",", '","'),
    "comments": "# made by a script\n" + each_line("{} # note\n#1,1,1,1,1,1\n"),
    "numpy header": "# dz dy dx oz oy ox\n1 0 0 -3 0.5 1.5\n-2 0 0 1234.5 1.125 0.25\n",
    "titles": "sep=,\nScan 12\nExported:,2024-05-01\n\n" + CLEAN,
    "title without header": "Rays of the north scan\n" + ROWS,
    "padded title without header": "Rays,,,,,\n,,,,,\n" + ROWS,
    "long names": "Origin X (m),Origin Y (m),Origin Z (m),dir_x,dir_y,dir_z\n" + ROWS,
    "other columns": "name," + HEADER + each_line('"a, ""b""",{}\n', ROWS),
    "words in a tab-separated column": ("name," + HEADER + each_line("a b,{}\n", ROWS)).replace(
        ",", "\t"
    ),
    "names with a hash": "id," + HEADER + each_line('# 1,{0}\n"#2",{0}\n', ROWS),
    "pandas index": "," + HEADER + each_line("7,{}\n", ROWS),
    "decimal commas": decimal_commas(";"),
    "decimal commas and tabs": decimal_commas("\t"),
    "exponents and signs": "+15e-1,.5,-3.,0,0,1\n0.25,1.125,1.2345E+03,0,0,\u22122\n",
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_forms(raygrove, name):
    done = raygrove("cast", "cube.obj", stdin=TEXTS[name])
    assert distances(done) == DISTANCES and not done.errors


def test_unknown_names_are_taken_in_order_with_a_warning(raygrove):
    done = raygrove("cast", "cube.obj", stdin="a,b,c,d,e,f\n" + ROWS)
    assert distances(done) == DISTANCES and "unknown column names" in done.errors
    from_pandas = ",0,1,2,3,4,5\n" + each_line("7,{}\n", ROWS)
    assert distances(raygrove("cast", "cube.obj", stdin=from_pandas)) == DISTANCES
    assert "taken as a row" in raygrove("cast", "cube.obj", stdin="0,1,2,3,4,5\n" + ROWS).errors


def test_columns_option_names_the_columns(raygrove):
    cast = ["cast", "cube.obj", "--columns", "id,ox,oy,oz,dx,dy,dz"]
    assert distances(raygrove(*cast, stdin=each_line("7,{}\n", ROWS))) == DISTANCES
    assert distances(raygrove(*cast, stdin=npy(np.insert(RAYS, 0, 7, axis=1)))) == DISTANCES
    assert "--columns names 7" in raygrove(*cast, stdin=ROWS, status=1).errors


BAD_TEXTS = {
    "word": (CLEAN + "1,2,x,4,5,6\n", "line 4: column 3: expected a number, found 'x'"),
    "control character": (ROWS + "1,2,a\x1b[2J,4,5,6\n", "found 'a?[2J'"),
    "word first": ("x1,2,3,4,5,6\n" + ROWS, "line 1: column 1"),
    "missing values first": ("NA,NA,3,4,5,6\n" + ROWS, "line 1: column 1"),
    "words among numbers first": ("abc,def,3,4,5,6\n" + ROWS, "line 1: words among numbers"),
    "only Fortran exponents": ("1D0 2D0 3D0 4D0 5D0 6D0\n" * 2, "line 1: column 1"),
    "only lists": (each_line("[{}]\n", ROWS), "line 1: column 1"),
    "name like a comment": ("tint," + HEADER + each_line("#ff0000,{}\n", ROWS), "line 2: this may"),
    "words below the header": (HEADER + "not,a,ray\n" + ROWS, "line 2: expected 6 columns"),
    "only words": ("hello world\n", "line 1: no column is named ox"),
    "short row": (ROWS + "\r\n\r\n1,2,3\n", "line 5: expected 6 columns, found 3"),
    "long row": (CLEAN + "1,2,3,4,5,6,7\n", "line 4: expected 6 columns, found 7"),
    "empty cell": (ROWS + "1,,3,4,5,6\n", "line 3: column 2 is empty"),
    "spreadsheet error": (ROWS + "#N/A,2,3,4,5,6\n", "line 3: column 1"),
    "seven columns": ("1,2,3,4,5,6,7\n", "line 1: found 7 columns"),
    "missing name": ("ox,oy,oz,dx,dy\n1,2,3,4,5\n", "line 1: no column is named dz"),
    "misplaced name": ("dx,dy,dz,a,b,c\n" + ROWS, "line 1: no column is named ox"),
    "repeated name": (
        "ox," + HEADER + each_line("7,{}\n", ROWS),
        "more than one column is named ox",
    ),
    "thousands": ('1,2,"1,234.5",4,5,6\n', "without thousands separators"),
    "thousands or decimals": ("1\t2\t1,234\t4\t5\t6\n", "line 1: a comma as in 1,234"),
    "both marks": ("1,5;2;3;4;5;6\n1.234;2;3;4;5;6\n", "one on line 2 has a point"),
    "binary": (ROWS + "\0\0\0\n", "line 3: a zero byte"),
    "endless line": (ROWS + "1" * 200_000, "line 3: longer than the limit"),
    "far down": (ROWS.replace("\n", "\r\n") * 20_000 + "bad\n" * 50_000, "line 40001:"),
}


@pytest.mark.parametrize("name", BAD_TEXTS)
def test_bad_text(raygrove, name):
    text, cause = BAD_TEXTS[name]
    Path("rays.csv").write_bytes(text.encode())
    errors = raygrove("cast", "cube.obj", "--rays", "rays.csv", "--threads", "4", status=1).errors
    assert errors.startswith("raygrove: rays.csv: ") and cause in errors


def structured(rays):
    fields = [("name", "U3"), ("direction", "i2", 3), ("origin", ">f8", 3)]
    array = np.zeros(len(rays), np.dtype(fields, align=True))
    array["origin"], array["direction"] = rays[:, :3], rays[:, 3:]
    return array


ARRAYS = {
    "float32": lambda rays: rays.astype("f4"),
    "big-endian": lambda rays: rays.astype(">f8"),
    "fortran": np.asfortranarray,
    "pairs": lambda rays: rays.reshape(-1, 2, 3),
    "fortran pairs": lambda rays: np.asfortranarray(rays.reshape(-1, 2, 3)),
    "fortran image": lambda rays: np.asfortranarray(rays.reshape(3, -1, 5, 6)),
    "with range": lambda rays: np.hstack([rays, np.tile([0, np.inf], (len(rays), 1))]),
    "structured": structured,
    "records": lambda rays: np.rec.fromarrays(rays.T[::-1], names="dz,dy,dx,oz,oy,ox"),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_array_forms(raygrove, name):
    rays = np.tile(RAYS[0], (6000, 1))
    rays[:, 2] = -np.arange(1, len(rays) + 1)
    expected = ["t", *map(str, range(1, len(rays) + 1))]
    np.save("rays.npy", ARRAYS[name](rays))
    assert distances(raygrove("cast", "cube.obj", "--rays", "rays.npy")) == expected
    piped = npy(ARRAYS[name](rays), version=(3, 0))
    assert distances(raygrove("cast", "cube.obj", stdin=piped)) == expected


def test_one_ray_of_integers(raygrove):
    assert distances(raygrove("cast", "cube.obj", stdin=npy(np.array([1, 1, -3, 0, 0, 1])))) == [
        "t",
        "3",
    ]


BAD_ARRAYS = {
    "empty": (b"", "not a .npy file"),
    "cut in the header": (npy(RAYS)[:40], "ends in its header"),
    "cut in the data": (npy(RAYS)[:-1], "cut short"),
    "vast claim": (
        npy(RAYS).replace(b"(2, 6), }" + b" " * 12, b"(2000000000000, 6), }"),
        "cut short",
    ),
    "two arrays": (npy(RAYS) * 2, "more data follows"),
    "malformed": (npy(RAYS).replace(b"'shape'", b"'shope'"), "malformed"),
    "transposed": (npy(RAYS.T), "found 2 columns"),
    "complex": (npy(RAYS.astype(complex)), "float32, float64 or integers"),
    "objects": (npy(RAYS.astype(object)), "Python objects"),
}


@pytest.mark.parametrize("name", BAD_ARRAYS)
def test_bad_array(raygrove, name):
    data, cause = BAD_ARRAYS[name]
    Path("rays.npy").write_bytes(data)
    errors = raygrove("cast", "cube.obj", "--rays", "rays.npy", status=1).errors
    assert errors.startswith("raygrove: rays.npy: ") and cause in errors
    if data:
        assert cause in raygrove("cast", "cube.obj", stdin=data, status=1).errors
