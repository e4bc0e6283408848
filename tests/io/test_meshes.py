"""Meshes, splats, depth images and declared units."""

import laspy
import numpy as np
import pyproj
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from plyfile import PlyData, PlyElement

from pointdet_plugin.io import read_points
from pointdet_plugin.io.folders import find_scans

from ..scans import write_cloud, yard

SIZE = np.array([4.0, 3, 2])
XYZ, RGB = (part[::20] for part in yard(0)[:2])


def crate(scale=1):
    """Twelve triangles, whose colour is their position."""
    mesh = trimesh.creation.box(bounds=[(0, 0, 0), SIZE])
    mesh.visual.vertex_colors = (mesh.vertices / SIZE * 255).astype(np.uint8)
    return mesh.apply_scale(scale)


def assert_covers_the_crate(xyz):
    on_face = np.isclose(xyz, 0, atol=1e-5) | np.isclose(xyz, SIZE, atol=1e-5)
    assert on_face.any(axis=1).all()
    assert_allclose(on_face.mean(axis=0), np.array([6, 8, 12]) / 26, atol=0.01)  # by area
    assert_allclose(xyz[on_face[:, 2], :2].std(axis=0), SIZE[:2] / 12**0.5, rtol=0.02)
    assert 1000 < len(xyz) / 52 < 5000  # on a square metre


@pytest.mark.parametrize("suffix", ["ply", "ascii.ply", "obj", "glb", "stl"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_a_mesh_is_sampled_evenly_with_its_colour(tmp_path, suffix, scale):
    settings = {"encoding": "ascii"} if "ascii" in suffix else {}
    crate(scale).export(path := tmp_path / f"a.{suffix}", **settings)
    cloud = read_points(path)
    assert (cloud.units, cloud.up) == (("m", "y") if suffix == "glb" else (None, None))
    if suffix.endswith("ply"):
        assert len(cloud.xyz) == 8
        cloud = cloud.surface
    assert_covers_the_crate(cloud.xyz[:: 1 if scale == 1 else 3] / scale)
    if suffix == "stl":
        assert cloud.rgb is None
    else:
        assert_allclose(cloud.rgb, cloud.xyz / scale / SIZE * 255, atol=1)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("faces_first", [False, True])
def test_ply_polygons_with_colours_of_their_own(tmp_path, text, faces_first):
    corners = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1)]
    vertices = PlyElement.describe(np.array(corners, [(axis, "f4") for axis in "xyz"]), "vertex")
    layout = [("vertex_indices", "O"), ("red", "u1"), ("green", "u1"), ("blue", "u1")]
    rows = np.array([(np.arange(4), 200, 0, 0), (np.array([0, 1, 4]), 0, 0, 200)], layout)
    elements = [vertices, PlyElement.describe(rows, "face")][:: -1 if faces_first else 1]
    PlyData(elements, text).write(tmp_path / "a.ply")
    surface = read_points(tmp_path / "a.ply").surface
    on_floor = surface.xyz[:, 2] == 0
    assert on_floor.mean() == pytest.approx(2 / 3, abs=0.01)
    assert_array_equal(surface.rgb[:, 0], 200 * on_floor)


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_a_texture_gives_the_colour(tmp_path, suffix):
    pixels = np.zeros((64, 64, 3), np.uint8)
    pixels[:, :32, 0] = pixels[:, 32:, 2] = 250
    corners = np.array([(0.0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    visual = trimesh.visual.TextureVisuals(corners[:, :2], image=Image.fromarray(pixels))
    trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=visual).export(tmp_path / f"a.{suffix}")
    cloud = read_points(tmp_path / f"a.{suffix}")
    clear = np.abs(np.abs(cloud.xyz[:, 0] - 0.5) - 0.25) < 0.2
    assert_array_equal(cloud.rgb[clear].argmax(axis=1), 2 * (cloud.xyz[clear, 0] > 0.5))


def test_each_part_of_a_scene_stands_where_it_is_placed(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(crate(), geom_name="crate")
    scene.graph.update("again", geometry="crate", translation=(10, 0, 0))
    scene.export(tmp_path / "a.glb")
    xyz = read_points(tmp_path / "a.glb").xyz
    assert_covers_the_crate(xyz[xyz[:, 0] > 5] - (10, 0, 0))


def test_dense_vertices_are_used_as_they_are(tmp_path):
    mesh = trimesh.creation.icosphere(7)
    for suffix in ("ply", "glb"):
        mesh.export(path := tmp_path / f"a.{suffix}")
        cloud = read_points(path)
        assert cloud.surface is None
        assert_allclose(cloud.xyz, mesh.vertices, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.obj", b"v 0 0 0\nv 1 0 0\nf 1 2 9\n"), ("a.stl", b"solid\n"), ("a.glb", b"glTF\2\0")],
)
def test_a_broken_mesh_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        read_points(tmp_path / name)


def test_splats_have_their_colour_and_lose_their_haze(tmp_path):
    opacity = np.where(np.arange(len(XYZ)) % 4, 2.0, -4.0)
    columns = [*XYZ.T, *((RGB / 255 - 0.5) / 0.28209479).T, opacity]
    names = ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "opacity"]
    vertices = PlyElement.describe(np.rec.fromarrays(columns, names=names), "vertex")
    PlyData([vertices]).write(tmp_path / "a.ply")
    cloud = read_points(tmp_path / "a.ply")
    assert_array_equal(np.hstack(cloud[:2]), np.hstack([XYZ, RGB])[opacity > 0])
    assert_array_equal(cloud.dropped_rows, np.flatnonzero(opacity < 0))


DEPTH = np.full((48, 64), 2000, np.uint16)
DEPTH[0, :2] = 0, 65535
CAMERA = "50,40,32,24"


@pytest.mark.parametrize("form", ["png", "npy", "npz", "array", "metres", "centimetres"])
def test_a_depth_image(tmp_path, form):
    source, units = tmp_path / f"a.{form}", "cm" if form == "centimetres" else None
    if form == "png":
        Image.fromarray(DEPTH).save(source)
    elif form in ("npy", "npz"):
        (np.save if form == "npy" else np.savez)(source, DEPTH)
    else:
        valid = DEPTH == 2000
        source = {"array": DEPTH[..., None], "metres": valid * 2.0, "centimetres": valid * 200}[
            form
        ]
    for camera in (CAMERA, (50, 40, 32, 24), [[50, 0, 32], [0, 40, 24], [0, 0, 1]]):
        cloud = read_points(source, intrinsics=camera, units=units)
        assert (cloud.dropped_rows.tolist(), cloud.up) == ([0, 1], "-y")
        assert_allclose(cloud.xyz[[0, -1]], [(-1.2, -1.2, 2), (1.24, 1.15, 2)])
    with pytest.raises(ValueError, match=r"depth image.*--intrinsics"):
        read_points(source)


@pytest.mark.parametrize(
    ("camera", "words"),
    [("50,40,32", "fx,fy,cx,cy"), ("a,b,c,d", "fx,fy,cx,cy"), ("525,525,320,240", "64 x 48")],
)
def test_a_wrong_camera_is_named(camera, words):
    with pytest.raises(ValueError, match=words):
        read_points(DEPTH, intrinsics=camera)


def test_a_folders_pictures_and_second_copies_are_no_scans(tmp_path):
    Image.fromarray(DEPTH).save(tmp_path / "depth.png")
    Image.new("RGB", (64, 48)).save(tmp_path / "photo.png")
    write_cloud(tmp_path / "a.pcd", XYZ, RGB)
    for name in ("a.obj", "b.obj"):
        crate().export(tmp_path / name)
    assert [path.name for path in find_scans(tmp_path)] == ["a.pcd", "b.obj"]
    assert find_scans(tmp_path, depth_images=True)[2:] == [tmp_path / "depth.png"]
    with pytest.raises(ValueError, match="it is a picture"):
        read_points(tmp_path / "photo.png", intrinsics=CAMERA)


@pytest.mark.parametrize(
    ("header", "units"),
    [
        ("X [ft],Y [ft],Z [ft]", "ft"),
        ("x_mm,y_mm,z_mm", "mm"),
        ("Easting (US survey feet),Northing (US survey feet),Elevation", "us-ft"),
        ("//X,Y,Z", None),
        ("x (local),y (local),z (local)", None),
    ],
)
def test_a_header_declares_units(tmp_path, header, units):
    np.savetxt(tmp_path / "a.csv", XYZ, delimiter=",", header=header, comments="")
    assert read_points(tmp_path / "a.csv").units == units
    assert read_points(tmp_path / "a.csv", units="cm").units == "cm"


def write_las(path, system, version):
    header = laspy.LasHeader(version=version, point_format=6 if version == "1.4" else 0)
    header.add_crs(pyproj.CRS(system))
    las = laspy.LasData(header)
    las.x, las.y, las.z = XYZ.T
    las.write(path)
    return path


@pytest.mark.parametrize("version", ["1.2", "1.4"])  # GeoTIFF keys, and WKT
@pytest.mark.parametrize(("code", "units"), [(32633, "m"), (2222, "ft"), (2263, "us-ft")])
def test_a_las_coordinate_system_declares_units(tmp_path, version, code, units):
    assert read_points(write_las(tmp_path / "a.las", code, version)).units == units


@pytest.mark.parametrize(
    ("system", "words"), [(4326, "degrees"), ("EPSG:2263+5703", "us-ft and m")]
)
def test_degrees_and_mixed_units_are_named_unless_overruled(tmp_path, system, words):
    path = write_las(tmp_path / "a.las", system, "1.4")
    with pytest.raises(ValueError, match=f"declares its coordinates in {words}.*--units"):
        read_points(path)
    assert read_points(path, units="m").units == "m"
