import json
import re
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plyfile import PlyData, PlyElement

from pointdet_plugin.io import cloud as limits
from pointdet_plugin.io import read_points

from ..scans import write_cloud, yard

XYZ, RGB = (part[::20] for part in yard(0)[:2])
FORMS = [
    *[("ply", form) for form in ("binary", "big", "ascii")],
    *[("pcd", form) for form in ("binary", "binary_compressed", "ascii")],
    *[(suffix, "") for suffix in ("las", "laz", "e57", "npy", "npz", "bin", "xyz", "csv", "pts")],
]
each_form = pytest.mark.parametrize(("suffix", "form"), FORMS)


@each_form
def test_every_format_gives_the_same_points(tmp_path, suffix, form):
    cloud = read_points(write_cloud(tmp_path / f"ä b.{suffix}", XYZ, RGB, form))
    assert (cloud.xyz.dtype, cloud.rgb.dtype, cloud.dropped) == (np.float64, np.uint8, 0)
    assert_allclose(cloud.xyz, XYZ, atol=1e-4)
    assert_array_equal(cloud.rgb, RGB)


@each_form
def test_a_file_cut_anywhere_is_refused_by_name(tmp_path, suffix, form):
    path = write_cloud(tmp_path / f"cut.{suffix}", XYZ, RGB, form)
    whole = path.read_bytes()
    ends = [0, 7, len(whole) // 3 + 1, 2 * len(whole) // 3 + 1]
    if suffix in ("xyz", "csv"):  # they claim no count, so only a cut within a row shows
        ends = [0, 7, whole.rindex(b"\n", 0, -1) + 25]
    for end in ends:
        path.write_bytes(whole[:end])
        with pytest.raises(ValueError, match=f"cut.{suffix} cannot be read"):
            read_points(path)


@pytest.mark.parametrize(("suffix", "form"), [*FORMS[:6], ("pts", "")])
def test_a_header_that_claims_too_many_points(tmp_path, suffix, form):
    path = write_cloud(tmp_path / f"a.{suffix}", XYZ, RGB, form)
    claim = re.sub(rb"(vertex |POINTS |\A)230", rb"\g<1>231", path.read_bytes(), count=1)
    path.write_bytes(claim)
    with pytest.raises(ValueError, match=rf"a\.{suffix} .* claims 231 points, but it holds 230"):
        read_points(path)


@each_form
def test_the_limit(tmp_path, monkeypatch, suffix, form):
    path = write_cloud(tmp_path / f"a.{suffix}", XYZ, RGB, form)
    monkeypatch.setattr(limits, "MAX_POINTS", 200)
    with pytest.raises(ValueError, match="the limit is 200"):
        read_points(path)


@pytest.mark.parametrize("suffix", ["ply", "pcd", "npy", "bin", "csv"])
def test_non_finite_points_are_dropped_and_counted(tmp_path, suffix):
    xyz = XYZ.copy()
    xyz[3, 0], xyz[9, 2] = np.nan, np.inf
    cloud = read_points(write_cloud(tmp_path / f"a.{suffix}", xyz, RGB))
    assert (cloud.dropped, cloud.dropped_rows.tolist()) == (2, [3, 9])
    assert_array_equal(cloud.rgb, np.delete(RGB, [3, 9], axis=0))


@pytest.mark.parametrize("suffix", ["ply", "npy", "csv"])
@pytest.mark.parametrize(("xyz", "words"), [(XYZ[:0], "no points"), (XYZ * np.nan, "no finite")])
def test_a_cloud_without_points_is_named(tmp_path, suffix, xyz, words):
    with pytest.raises(ValueError, match=rf"void\.{suffix} .*{words}"):
        read_points(write_cloud(tmp_path / f"void.{suffix}", xyz, RGB[: len(xyz)]))


@pytest.mark.parametrize(
    "stored",
    [RGB.astype("f4") / 255, RGB.astype("f8"), RGB.astype("u2") * 257, RGB.astype("u2") * 256],
)
def test_colour_comes_on_one_scale(tmp_path, stored):
    assert_array_equal(read_points(write_cloud(tmp_path / "a.ply", XYZ, stored)).rgb, RGB)


@pytest.mark.parametrize("suffix", ["ply", "xyz", "npy"])
@pytest.mark.parametrize(("scale", "stray"), [(1, 1.02), (1, -0.02), (255, 260)])
def test_one_colour_out_of_range_leaves_the_others(tmp_path, suffix, scale, stray):
    stored = RGB * (scale / 255)
    stored[0, 0] = stray
    rgb = read_points(write_cloud(tmp_path / f"a.{suffix}", XYZ, stored)).rgb
    assert (rgb[0, 0], rgb[1:].tolist()) == (255 * (stray > 0), RGB[1:].tolist())


@pytest.mark.parametrize("bits", [10, 12])
def test_colour_of_more_bits(tmp_path, bits):
    stored = (RGB * ((2**bits - 1) / 255)).round().astype("u2")
    assert_array_equal(read_points(write_cloud(tmp_path / "a.ply", XYZ, stored)).rgb, RGB)


def test_dark_16_bit_colour_stays_dark(tmp_path):
    assert_array_equal(read_points(write_cloud(tmp_path / "a.las", XYZ, RGB // 20)).rgb, RGB // 20)


def test_unused_colour_is_none(tmp_path):
    assert read_points(write_cloud(tmp_path / "a.las", XYZ, 0 * RGB)).rgb is None


@pytest.mark.parametrize("faces_first", [False, True])
def test_a_mesh_gives_its_vertices(tmp_path, faces_first):
    vertices = PlyData.read(write_cloud(tmp_path / "a.ply", XYZ, RGB))["vertex"]
    faces = PlyElement.describe(np.array([([0, 1, 2],)], [("vertex_indices", "i4", 3)]), "face")
    PlyData([faces, vertices] if faces_first else [vertices, faces]).write(tmp_path / "b.ply")
    assert_array_equal(read_points(tmp_path / "b.ply").xyz, XYZ)


def test_e57_scans_are_moved_by_their_poses(tmp_path):
    pye57 = pytest.importorskip("pye57")
    with pye57.E57(str(tmp_path / "a.e57"), mode="w") as file:
        fields = {f"cartesian{axis}": XYZ[:, n].copy() for n, axis in enumerate("XYZ")}
        file.write_scan_raw(fields)
        file.write_scan_raw(
            fields, rotation=np.array([0, 0, 0, 1]), translation=np.array([9, 0, 0])
        )
    both = np.concatenate([XYZ, XYZ * (-1, -1, 1) + (9, 0, 0)])
    assert_allclose(read_points(tmp_path / "a.e57").xyz, both, atol=1e-6)


NORMALS = XYZ / np.linalg.norm(XYZ, axis=1, keepdims=True)
INTENSITY, LABEL = np.linspace(-2000, 2000, len(XYZ)), np.arange(len(XYZ)) % 13


@pytest.mark.parametrize(
    ("extra", "colored"),
    [
        ([], False),
        ([INTENSITY], False),
        ([NORMALS], False),
        ([np.abs(NORMALS)], False),
        ([RGB / 255], True),
        ([RGB, NORMALS], True),
        ([NORMALS, RGB], True),
        ([INTENSITY, RGB], True),
        ([RGB, LABEL], True),
    ],
)
def test_colour_is_found_among_unnamed_columns(extra, colored):
    rgb = read_points(np.column_stack([XYZ, *extra])).rgb
    assert np.array_equal(rgb, RGB) if colored else rgb is None


def test_ambiguous_colour_is_left_out_until_it_is_named():
    rows = np.column_stack([XYZ, RGB[::-1, 0], RGB])
    with pytest.warns(UserWarning, match="column 4 or 5"):
        assert read_points(rows).rgb is None
    assert_array_equal(read_points(rows, "x,y,z,_,r,g,b").rgb, RGB)


def test_a_bin_of_another_width_needs_its_columns(tmp_path):
    np.column_stack([XYZ, LABEL])[:228].astype("f4").tofile(tmp_path / "a.bin")  # also rows of 6
    with pytest.raises(ValueError, match="--columns"):
        read_points(tmp_path / "a.bin")
    assert_allclose(read_points(tmp_path / "a.bin", "x y z i").xyz, XYZ[:228], atol=1e-6)


@pytest.mark.parametrize("width", [3, 4, 5, 9])
def test_a_bin_of_positive_values_is_not_taken_for_six_wide(tmp_path, width):
    rows = np.column_stack([XYZ + 3, np.random.default_rng(0).random((len(XYZ), 6))])[:228]
    rows[:, :width].astype("f4").tofile(tmp_path / "a.bin")
    with pytest.raises(ValueError, match="--columns"):
        read_points(tmp_path / "a.bin")


@pytest.mark.parametrize("scale", [1, 255])
def test_a_bin_of_positive_values_and_colour_is_read(tmp_path, scale):
    cloud = read_points(write_cloud(tmp_path / "a.bin", XYZ[:228] + 3, RGB[:228] / scale))
    assert_array_equal(cloud.rgb, RGB[:228])


def test_a_pickled_array_is_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}] * 3))
    with pytest.raises(ValueError, match=r"a\.npy cannot be read"):
        read_points(tmp_path / "a.npy")


ROWS = "1.5 -2 3e2 10 20 30\n4 5.25 6 40 50 60\n"
TEXTS = {
    "clean": ROWS,
    "no last newline": ROWS[:-1],
    "BOM and CRLF": "\ufeff" + ROWS.replace("\n", "\r\n"),
    "CR": ROWS.replace("\n", "\r"),
    "blank lines": "\n \n" + ROWS.replace("\n", "\n\n"),
    "padding": ROWS.replace(" ", " \t ").replace("\n", " \n "),
    "commas": ROWS.replace(" ", ","),
    "commas and spaces": ROWS.replace(" ", ", "),
    "trailing commas": ROWS.replace(" ", ",").replace("\n", ",\n"),
    "quotes": re.sub(r"(\S+)", r'"\1"', ROWS).replace(" ", ","),
    "semicolons and decimal commas": ROWS.replace(" ", ";").replace(".", ","),
    "tabs and decimal commas": ROWS.replace(" ", "\t").replace(".", ","),
    "title and comments": f"Hall 2, scanned 2020\n# 1 2 3\n{ROWS}# end\n",
    "a title with numbers": f"Station 1 2 3\n{ROWS}",
    "a title as wide as the rows": f"Station 1 2 3 4 5\n{ROWS}",
    "a title with another separator": "Station 1 2 3\n" + ROWS.replace(" ", ","),
    "pandas' own header": ",0,1,2,3,4,5\n0,1.5,-2,300,10,20,30\n1,4,5.25,6,40,50,60\n",
    "CloudCompare": "//X,Y,Z,R,G,B\n2\n" + ROWS.replace(" ", ","),
    "units": "X [m];Y [m];Z [m];Red;Green;Blue\n" + ROWS.replace(" ", ";"),
    "other order": "id,b,g,r,z,y,x\np1,30,20,10,300,-2,1.5\np2,60,50,40,6,5.25,4\n",
    "units between spaces": "Z [m] Y [m] X [m] R G B\n300 -2 1.5 10 20 30\n6 5.25 4 40 50 60\n",
    "an index": ",x,y,z,r,g,b\n0,1.5,-2,300,10,20,30\n1,4,5.25,6,40,50,60\n",
    "empty rows": "x,y,z,r,g,b\n,,,,,\n" + ROWS.replace(" ", ",") + ",,,,,\n",
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text_as_people_save_it(tmp_path, text):
    (tmp_path / "a.TXT").write_bytes(text.encode())
    cloud = read_points(tmp_path / "a.TXT")
    assert cloud.xyz.tolist() == [[1.5, -2, 300], [4, 5.25, 6]]
    assert cloud.rgb.tolist() == [[10, 20, 30], [40, 50, 60]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"{ROWS}7 oops 9 1 2 3\n".encode(), "'oops' in column 2"),
        (f"{ROWS}7 8 9 1 2 3 4\n".encode(), "line 3"),
        (b"1 2 3\n\0\0\0", "not text"),
        (f"{ROWS}7 9 1 2 3\n{ROWS}".encode(), "row 3 has fewer than 6 values"),
        (f"{ROWS}#REF! 8 9 1 2 3\n".encode(), "spreadsheet error #REF!"),
        (f"#REF! 8 9 1 2 3\n{ROWS}".encode(), "spreadsheet error #REF!"),
        (b'1,"1,200.5",3,9,8,7\n' * 2, "'1,200.5' in column 2"),
        (b"about 1,2,3\n4,5,6\n7,8,9\n", "'about 1' in column 1"),
        (b"1.2m 0.4 3\n1 2 3\n4 5 6\n", "'1.2m' in column 1"),
        (b"just words\n", "no points"),
    ],
)
def test_bad_text_says_why(tmp_path, content, words):
    (tmp_path / "a.xyz").write_bytes(content)
    with pytest.raises(ValueError, match=rf"a\.xyz cannot be read: .*{words}"):
        read_points(tmp_path / "a.xyz")


def test_a_title_with_numbers_is_no_point(tmp_path):
    (tmp_path / "a.xyz").write_text("Station 1 2 3\n4 5 6\n7 8 9\n")
    assert read_points(tmp_path / "a.xyz").xyz.tolist() == [[4, 5, 6], [7, 8, 9]]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_its_mark(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes(f"\ufeff{ROWS}".encode(encoding))
    assert read_points(tmp_path / "a.txt").xyz.tolist() == [[1.5, -2, 300], [4, 5.25, 6]]


def test_a_pts_file_of_two_scans(tmp_path):
    (tmp_path / "a.pts").write_text(f"2\n{ROWS}2\n{ROWS}")
    cloud = read_points(tmp_path / "a.pts")
    assert (len(cloud.xyz), cloud.dropped) == (4, 0)


def test_public_files(real_data):
    expected = json.loads((real_data / "formats" / "expected.json").read_text())
    for name, facts in expected.items():
        if name.endswith(".e57") and find_spec("pye57") is None:
            continue
        xyz = read_points(real_data / "formats" / name).xyz
        assert len(xyz) == facts["finite_points"], name
        assert_allclose([xyz.min(0), xyz.max(0)], [facts["min"], facts["max"]], 0, 1e-4, name)
