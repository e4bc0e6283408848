"""PLY, PCD, LAS and E57 as other programs write them, and headers that claim too much."""

import struct
import tracemalloc
import zipfile

import laspy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pointdet_plugin.io import read_points

from ..scans import write_cloud, yard

XYZ, RGB = (part[::20] for part in yard(0)[:2])
PLY_VERTICES = "element vertex 2\nproperty float x\nproperty float y\nproperty float z\n"
PLY_COLORS = "property uchar red\nproperty uchar green\nproperty uchar blue\n"
PLY_FACES = "element face {}\nproperty list uchar int vertex_indices\n"


@pytest.mark.parametrize("form", ["ascii", "binary"])
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_ply_comment_in_any_encoding(tmp_path, form, encoding):
    path = write_cloud(tmp_path / "a.ply", XYZ, RGB, form)
    comment = "comment 客厅\nelement".encode(encoding)
    path.write_bytes(path.read_bytes().replace(b"element", comment, 1))
    assert_allclose(read_points(path).xyz, XYZ)


def test_a_ply_vertex_on_two_lines(tmp_path):
    header = f"ply\nformat ascii 1.0\n{PLY_VERTICES}{PLY_COLORS}{PLY_FACES.format(1)}end_header\n"
    (tmp_path / "a.ply").write_text(f"{header}1 2 3\n10 20 30\n4 5 6\n40 50 60\n3 0 1 1\n")
    cloud = read_points(tmp_path / "a.ply")
    assert np.hstack(cloud[:2]).tolist() == [[1, 2, 3, 10, 20, 30], [4, 5, 6, 40, 50, 60]]
    (tmp_path / "a.ply").write_text(f"{header}1 2 10 20 30\n4 5 6 40 50 60\n3 0 1 1\n")
    with pytest.raises(ValueError, match=r"a\.ply cannot be read"):
        read_points(tmp_path / "a.ply")


@pytest.mark.parametrize("form", ["ascii", "binary", "binary_compressed"])
def test_a_pcd_field_of_count_0(tmp_path, form):
    path = write_cloud(tmp_path / "a.pcd", XYZ, RGB, form)
    content = path.read_bytes()
    for key, value in (
        (b"FIELDS ", b"_ "),
        (b"SIZE ", b"1 "),
        (b"TYPE ", b"U "),
        (b"COUNT ", b"0 "),
    ):
        content = content.replace(key, key + value, 1)
    path.write_bytes(content)
    assert_allclose(read_points(path).xyz, XYZ, atol=1e-4)
    assert_array_equal(read_points(path).rgb, RGB)


@pytest.mark.parametrize(("suffix", "point_format"), [("las", 2), ("laz", 7)])
def test_withheld_las_points_are_dropped(tmp_path, suffix, point_format):
    path = write_cloud(tmp_path / f"a.{suffix}", XYZ, RGB)
    las = laspy.convert(laspy.read(path), point_format_id=point_format)
    las.withheld = np.isin(np.arange(len(XYZ)), [3, 9])
    las.write(path)
    cloud = read_points(path)
    assert cloud.dropped_rows.tolist() == [3, 9]
    assert_array_equal(cloud.rgb, np.delete(RGB, [3, 9], axis=0))


def write_e57(path, *scans):
    """Each scan is its colours or None, and its further nodes as nested dicts, in their order."""
    pye57 = pytest.importorskip("pye57")
    lib = pye57.libe57
    with pye57.E57(str(path), mode="w") as file:
        image = file.image_file

        def node(content):
            if not isinstance(content, dict):
                return lib.FloatNode(image, float(content))
            structure = lib.StructureNode(image)
            for name, child in content.items():
                structure.set(name, node(child))
            return structure

        for rgb, nodes in scans:
            fields = {f"cartesian{axis}": XYZ[:, n].copy() for n, axis in enumerate("XYZ")}
            for n, name in enumerate(() if rgb is None else ("Red", "Green", "Blue")):
                fields[f"color{name}"] = rgb[:, n].astype(float)
            scan, prototype = node(nodes), node(dict.fromkeys(fields, 0))
            points = lib.CompressedVectorNode(image, prototype, lib.VectorNode(image, True))
            scan.set("points", points)
            file.data3d.append(scan)
            buffers = lib.VectorSourceDestBuffer()
            for name, values in fields.items():
                buffers.append(lib.SourceDestBuffer(image, name, values, len(XYZ), True, True))
            writer = points.writer(buffers)
            writer.write(len(XYZ))
            writer.close()
    return path


def color_limits(maximum):
    ends = {"Minimum": 0, "Maximum": maximum}
    names = ("Red", "Green", "Blue")
    return {"colorLimits": {f"color{name}{end}": ends[end] for name in names for end in ends}}


def test_an_e57_pose_is_read_by_name(tmp_path):
    pose = {"rotation": dict(x=0, y=0, z=0, w=1), "translation": dict(z=3, y=2, x=1)}
    cloud = read_points(write_e57(tmp_path / "a.e57", (None, {"pose": pose})))
    assert_allclose(cloud.xyz, XYZ + np.array([1, 2, 3]))


def test_each_e57_scan_has_its_own_range_of_colour(tmp_path):
    scans = [(RGB * (top / 255), color_limits(top)) for top in (1, 100, 2047)]
    scans.append((RGB, color_limits(65535)))  # declared, but not used
    assert_array_equal(read_points(write_e57(tmp_path / "a.e57", *scans)).rgb, np.tile(RGB, (4, 1)))


def test_an_e57_scan_without_colour_is_grey_beside_others(tmp_path):
    rgb = read_points(write_e57(tmp_path / "a.e57", (RGB, {}), (None, {}))).rgb
    assert_array_equal(rgb, np.concatenate([RGB, np.full_like(RGB, 128)]))


def wide_pcd(folder):
    header = (
        "FIELDS x y z a\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 200000000\nWIDTH 1\nPOINTS 1\n"
    )
    (folder / "a.pcd").write_text(f"{header}DATA binary\n")
    return folder / "a.pcd", "200,000,003 values each, and the limit"


def las_of_many_records(folder):
    content = bytearray(write_cloud(folder / "a.las", XYZ, RGB).read_bytes())
    struct.pack_into("<I", content, 100, 4_000_000_000)
    (folder / "a.las").write_bytes(content)
    return folder / "a.las", "4,000,000,000 header records, and the limit"


def ply_with_faces_first(folder):
    elements = PLY_FACES.format(300_000_000) + PLY_VERTICES
    (folder / "a.ply").write_text(f"ply\nformat binary_little_endian 1.0\n{elements}end_header\n")
    return folder / "a.ply", "300,000,000 faces .* the limit"


def ply_that_claims_more(folder):
    elements = PLY_VERTICES.replace("2", "99000000")
    (folder / "a.ply").write_text(f"ply\nformat ascii 1.0\n{elements}end_header\n1 2 3\n")
    return folder / "a.ply", "claims 99,000,000 points, but it holds 1"


def npz_of_a_huge_image(folder):
    with zipfile.ZipFile(folder / "a.npz", "w") as archive, archive.open("xyz.npy", "w") as member:
        header = {"descr": "|u1", "fortran_order": False, "shape": (20000, 20000, 3)}
        np.lib.format.write_array_header_1_0(member, header)
    return folder / "a.npz", "400,000,000 points, and the limit"


@pytest.mark.parametrize(
    "write",
    [
        wide_pcd,
        las_of_many_records,
        ply_with_faces_first,
        ply_that_claims_more,
        npz_of_a_huge_image,
    ],
)
def test_a_huge_claim_is_refused_before_memory_is_taken(tmp_path, write):
    path, words = write(tmp_path)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"{path.name} cannot be read: .*{words}"):
            read_points(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
