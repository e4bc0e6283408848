"""Untidy scans, meshes and depth images through `Detector`, `detect` and `create-data`."""

import json
import re

import laspy
import numpy as np
import pyproj
import pytest
import torch
import trimesh
from mmengine.config import Config
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.transform import Rotation

from benchmarks import spoils
from pointdet_plugin import Detector
from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.io import Labels, read_labels, write_labels
from pointdet_plugin.preparation.custom import create_custom_data
from pointdet_plugin.scans.placement import box_corners, rotation_z

from ..apis.test_detector import untrained
from ..cli.test_detect import detect
from ..preparation.test_create_data import stored_scans
from ..scans import found_share, write_cloud, write_json_labels, write_yards, yard


def yard_scene(seed):
    xyz, rgb, boxes, names = yard(seed)
    return spoils.Scene(np.column_stack([xyz, rgb]), boxes, np.array(names))


def untidy_building(seed):
    rng = np.random.default_rng(seed)
    scene = spoils.stacked([yard_scene(seed), yard_scene(seed + 1)], rng)
    scene = spoils.floaters(spoils.glossy_floor(scene, rng, 0.3), rng, 0.3)
    return spoils.tilt(spoils.no_returns(scene, rng, 0.1), rng, 0.75)


def save(path, scene):
    rows = scene.as_saved()
    return write_cloud(path, rows[:, :3], rows[:, 3:].astype("u1"))


@pytest.fixture(scope="module")
def detector(trained):
    return Detector(trained)


@pytest.mark.parametrize("up", ["z", "y"])
def test_results_lie_in_the_files_own_frame(detector, trained, tmp_path, capsys, up):
    scene = untidy_building(100)
    scene = spoils.y_up(scene, None, 0) if up == "y" else scene
    found = detector(path := save(tmp_path / "a.ply", scene), up=up)
    assert found.preparation[2:] == pytest.approx((15, 2, 0.067), rel=0.05)
    level = spoils.boxes_back(scene, found.corners)
    assert found_share(level, found.names, scene.boxes, scene.names) == 1
    assert_allclose(found.corners.mean(axis=1), found.boxes[:, :3], rtol=0, atol=1e-6)
    verticals = (found.corners[:, 0, None] - found.corners[:, [1, 2, 4]]) / found.boxes[
        :, 5:2:-1, None
    ]
    assert (np.abs(verticals @ scene.matrix[:, 2]).max(axis=1) > np.cos(np.radians(0.5))).all()

    detect(trained, path, "--out", tmp_path, "--up", up)
    assert f"points, {found.preparation}: 4 " in capsys.readouterr().out
    objects = json.loads((tmp_path / "a.json").read_text())["objects"]
    angles = [[one["rotations"][axis] for axis in "xyz"] for one in objects]
    rotations = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    assert_allclose(box_corners(found.boxes, rotations), found.corners, rtol=0, atol=1e-4)
    read = read_labels(tmp_path / "a.json", found.preparation.up).boxes
    assert_allclose(read, found.boxes, rtol=0, atol=1e-4)


def test_a_segmentor_labels_strays_but_not_rows_with_no_return(tmp_path):
    rows = untidy_building(100).as_saved()
    labels = Detector(untrained(tmp_path / "a.pth", "ptv1_rooms-seg"))(rows).labels
    assert ((labels < 0) == ~rows.any(axis=1)).all()


def yard_mesh():
    *_, boxes, names = yard(100)
    parts = [
        trimesh.Trimesh(
            [(x, y, 0) for x in (-2.2, 2.2) for y in (-2.2, 2.2)], [(0, 1, 2), (1, 2, 3)]
        )
    ]
    for box in boxes:
        pose = trimesh.transformations.compose_matrix(angles=(0, 0, box[6]), translate=box[:3])
        parts.append(trimesh.creation.box(0.98 * box[3:6], pose))
    return trimesh.util.concatenate(parts), boxes, names


@pytest.mark.filterwarnings("ignore:The scan has no colour")
@pytest.mark.parametrize("suffix", ["ply", "obj", "stl", "glb"])
def test_a_low_poly_mesh_gives_its_objects(detector, tmp_path, suffix):
    mesh, boxes, names = yard_mesh()
    scene = spoils.Scene(None, boxes, names)
    scene = spoils.y_up(scene, None, 0) if suffix == "glb" else scene
    mesh.vertices = mesh.vertices @ scene.matrix.T
    mesh.export(tmp_path / f"a.{suffix}")
    found = detector(tmp_path / f"a.{suffix}")
    assert found_share(spoils.boxes_back(scene, found.corners), found.names, boxes, names) == 1


def test_a_segmentor_labels_a_meshs_vertices(tmp_path):
    yard_mesh()[0].export(tmp_path / "a.ply")
    detect(untrained(tmp_path / "a.pth", "ptv1_rooms-seg"), tmp_path / "a.ply", "--out", tmp_path)
    labels = np.load(tmp_path / "a.labels.npz")["labels"]
    assert (labels.shape, labels.min() >= 0) == ((36,), True)


def test_a_depth_image_gives_boxes_in_the_cameras_frame(detector, trained, tmp_path):
    mesh, boxes, names = yard_mesh()
    to_camera = Rotation.from_euler("x", 90 + 35, degrees=True).as_matrix()
    scene = spoils.Scene(None, boxes, names, matrix=to_camera, shift=-to_camera @ (0, -5, 3.6))
    x, y, z = (trimesh.sample.sample_surface(mesh, 10**6, seed=0)[0] @ to_camera.T + scene.shift).T
    depths = np.full((150, 200), 65535, np.uint16)
    pixels = [np.rint(150 * side / z + centre).astype(int) for side, centre in ((y, 75), (x, 100))]
    np.minimum.at(depths, tuple(pixels), (1000 * z).astype(np.uint16))
    (tmp_path / "in").mkdir()
    Image.fromarray(depths).save(tmp_path / "in" / "a.png")
    with pytest.warns(UserWarning, match="no colour"):
        found = detector(depths, units="mm", intrinsics=(150, 150, 100, 75))
    assert (found.preparation.up, found.preparation.tilt) == ("-y", pytest.approx(35, abs=1))
    assert (
        found_share(spoils.boxes_back(scene, found.corners), found.names, boxes, names, 0.25)
        >= 0.75
    )
    detect(trained, tmp_path / "in", "--intrinsics", "150,150,100,75", "--out", tmp_path)
    assert_allclose(read_labels(tmp_path / "a.json", "-y").boxes, found.boxes, atol=1e-4)


def held_counts(folder):
    dataset = Config.fromfile(folder / "config.py").val_dataloader.dataset
    return [(points, counts) for points, _, counts in stored_scans(dataset)]


def test_untidy_labelled_scans_are_stored_clean(tmp_path):
    for seed in (0, 2):
        scene = untidy_building(seed)
        boxes = scene.boxes.copy()
        boxes[:, :3] = boxes[:, :3] @ scene.matrix.T + scene.shift
        path, leaning = (
            save(tmp_path / f"{seed}.ply", scene),
            scene.matrix @ rotation_z(boxes[:, 6]),
        )
        labels = Labels(boxes, scene.names.tolist())
        write_labels(path.with_suffix(".json"), path, labels, np.ones(8), leaning=leaning)
    report = create_custom_data(tmp_path, tmp_path / "set", val_share=0, use_predictions=True)
    assert re.fullmatch(
        r"0\.ply: levelled by 1[45]\.\d degrees, 2 storeys, 7% strays", report.notes[1]
    )
    stored = held_counts(tmp_path / "set")
    assert [(len(counts), bool(counts.min() > 480)) for _, counts in stored] == [(4, True)] * 4
    assert all(-0.08 < points[:, 2].min() < points[:, 2].max() < 2.6 for points, _ in stored)

    with pytest.raises(ValueError, match="leans by 15 degrees"):
        create_custom_data(tmp_path, tmp_path / "as is", use_predictions=True, as_is=True)


def test_each_scan_is_read_in_the_units_that_it_declares(tmp_path):
    scans = write_yards(tmp_path / "scans", 2)
    xyz, rgb, boxes, names = yard(5, 1 / 0.3048)
    write_json_labels(scans / "labels" / "feet.json", boxes, names)
    las = laspy.read(write_cloud(scans / "feet.las", xyz, rgb))
    with pytest.raises(ValueError, match=r"boxes of feet\.las are 3\.\d times the size"):
        create_custom_data(scans, tmp_path / "set")
    las.header.add_crs(pyproj.CRS(2222))
    las.write(scans / "feet.las")
    create_custom_data(scans, tmp_path / "set", val_share=0)
    for points, counts in held_counts(tmp_path / "set"):
        assert (bool(counts.min() >= 500), np.ptp(points[:, 0])) == (
            True,
            pytest.approx(4.4, abs=0.05),
        )


def test_a_checkpoint_stores_its_input_and_an_earlier_one_derives_the_same(trained, tmp_path):
    checkpoint = read_checkpoint(trained)
    stored = checkpoint["meta"].pop("model_input")
    assert (stored["columns"], stored["steps"][1]["type"]) == (tuple(range(6)), "AddHeight")
    torch.save(checkpoint, tmp_path / "a.pth")
    assert Detector(tmp_path / "a.pth").expected._asdict() == stored
    checkpoint["meta"]["model_input"] = stored | {"steps": [{"type": "os.mkdir"}]}
    torch.save(checkpoint, tmp_path / "a.pth")
    with pytest.raises(ValueError, match=r"os\.mkdir"):
        Detector(tmp_path / "a.pth")
