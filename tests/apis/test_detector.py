import numpy as np
import pytest
import torch
from mmdet3d.registry import MODELS
from numpy.testing import assert_allclose, assert_array_equal

from pointdet_plugin import Detector
from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.synthesis import generate_room

from ..helpers import ROOT, load_config
from ..scans import found_share, write_cloud, yard

XYZ, RGB, BOXES, NAMES = yard(100)
POINTS = np.column_stack([XYZ, RGB])
DETECTORS = [path.stem for path in sorted(ROOT.glob("configs/[!_]*/*-3d.py"))]


@pytest.fixture(scope="module")
def detector(trained):
    return Detector(trained)


def untrained(path, name, options=None):
    config = load_config(name, options)
    weights = MODELS.build(config.model).state_dict()
    torch.save({"meta": {"cfg": config.pretty_text}, "state_dict": weights}, path)
    return path


def test_it_finds_the_objects_of_an_unseen_scan_every_time(detector):
    found = detector(POINTS)
    assert found_share(found.boxes, found.names, BOXES, NAMES) == 1
    assert len(found.above(0.4).boxes) <= 5
    assert_array_equal(found.names, np.array(detector.classes)[found.labels])
    state = np.random.get_state()[1].copy()
    for first, second in zip(found, detector(POINTS), strict=True):
        assert_array_equal(first, second)
    assert_array_equal(np.random.get_state()[1], state)


@pytest.mark.parametrize("suffix", ["ply", "pcd", "csv", "npz"])
def test_any_exact_format_gives_the_same_boxes(detector, tmp_path, suffix):
    path = write_cloud(tmp_path / f"a.{suffix}", XYZ, RGB)
    assert_allclose(detector(path).boxes, detector(POINTS).boxes, atol=1e-4)


def test_a_format_that_rounds_gives_the_same_objects(detector, tmp_path):
    exact, rounded = (
        detector(POINTS).above(0.4),
        detector(write_cloud(tmp_path / "a.laz", XYZ, RGB)),
    )
    assert found_share(rounded.boxes, rounded.names, exact.boxes, exact.names, least_iou=0.7) == 1


def test_colour_as_floats_gives_the_same_boxes(detector, tmp_path):
    path = write_cloud(tmp_path / "a.ply", XYZ, (RGB / 255).astype("f4"))
    assert_array_equal(detector(path).boxes, detector(POINTS).boxes)


def test_results_are_in_the_inputs_frame(detector):
    boxes, far = detector(POINTS).boxes, np.array([5e6, -5e6, 300])
    moved = detector(np.column_stack([XYZ + far, RGB])).boxes
    assert_allclose(moved - np.pad(far, (0, 4)), boxes, atol=1e-4)
    in_mm = detector(np.column_stack([XYZ * 1000, RGB]), units="mm").boxes
    assert_allclose(in_mm / ([1000] * 6 + [1]), boxes, atol=1e-4)
    y_up = detector(np.column_stack([XYZ[:, [0, 2, 1]] * (1, 1, -1), RGB]), up="y").boxes
    assert_allclose(y_up[:, [0, 2, 1, 3, 5, 4, 6]] * (1, -1, 1, 1, 1, 1, 1), boxes, atol=1e-4)


def test_a_list_of_scans_gives_a_result_for_each(detector, tmp_path):
    other = np.column_stack(yard(101)[:2])
    for scans in ([POINTS, other], (write_cloud(tmp_path / "a.npy", XYZ, RGB), other[:3000])):
        for found, scan in zip(detector(scans), scans, strict=True):
            assert_array_equal(found.boxes, detector(scan).boxes)
    assert_array_equal(detector(POINTS.tolist()).boxes, detector(POINTS).boxes)


def test_missing_colour(detector):
    with pytest.warns(UserWarning, match="no colour"):
        found = detector(XYZ)
    assert found_share(found.boxes, found.names, BOXES, NAMES) == 1


def test_a_large_scan_gives_each_object_once(detector):
    parts = [(yard(200 + n), np.array([*divmod(n, 6), 0]) * 4.4) for n in range(36)]
    points = np.concatenate([np.column_stack([one[0] + at, one[1]]) for one, at in parts])
    boxes = np.concatenate([one[2] + np.pad(at, (0, 4)) for one, at in parts])
    found = detector(points)
    assert (
        found_share(found.boxes, found.names, boxes, [n for one, _ in parts for n in one[3]]) > 0.93
    )
    assert len(found.above(0.4).boxes) <= 1.03 * len(boxes)


@pytest.mark.parametrize(("scale", "units"), [(1000, "mm"), (100, "cm")])
def test_other_units_are_judged(detector, tmp_path, scale, units):
    found = detector(path := write_cloud(tmp_path / "a.ply", XYZ * scale, RGB))
    assert found.preparation.units == units
    assert_allclose(found.boxes / ([scale] * 6 + [1]), detector(POINTS).boxes, atol=1e-4)
    assert detector(path, any_size=True).preparation.units == "m"


def test_a_refusal_names_the_file(detector, tmp_path):
    with pytest.raises(ValueError, match=r"a\.ply: .*units look wrong: try --units 3.3"):
        detector(write_cloud(tmp_path / "a.ply", XYZ * 0.3, RGB))


ODD = {
    "32 points": POINTS[::140][:32],
    "flat": POINTS * (1, 1, 0, 1, 1, 1),
    "one point": POINTS[:1].repeat(50, axis=0),
    "a far stray": np.concatenate([POINTS, [(1e30, 0, 0, 9, 9, 9)]]),
}


@pytest.mark.parametrize("points", ODD.values(), ids=ODD)
def test_odd_clouds_give_finite_results(trained, points):
    found = Detector(trained, score_thr=0)(points, any_size=True)
    assert np.isfinite(found.boxes).all()
    assert found.boxes.shape == (len(found.scores), 7)


@pytest.mark.parametrize("name", [*DETECTORS, "3detr_rooms", "pointdet_rooms"])
def test_every_shipped_detector_takes_a_bare_cloud(tmp_path, name):
    checkpoint = untrained(tmp_path / "a.pth", name, {"model.test_cfg.score_thr": 0})
    found = Detector(checkpoint, score_thr=0)(generate_room(0, 3000).points)
    assert len(found.boxes) > 0
    assert np.isfinite(found.boxes).all()
    assert (np.diff(found.scores) <= 0).all()


def test_an_aligned_model_follows_the_walls(tmp_path):
    x, y, z = generate_room(1, 4096).points[:, :3].T
    turned = np.column_stack(
        [x * np.cos(0.5) - y * np.sin(0.5), x * np.sin(0.5) + y * np.cos(0.5), z]
    )
    found = Detector(untrained(tmp_path / "a.pth", "3detr_rooms"), score_thr=0)(turned)
    assert_allclose(found.boxes[:, 6], 0.5, atol=0.02)


@pytest.mark.parametrize("name", ["ptv1_rooms-seg", "ptv1_4xb4_s3dis-seg"])
def test_a_segmentor_labels_every_row(tmp_path, name):
    points = np.concatenate([POINTS, POINTS + 14 * np.eye(6)[0]])
    detector = Detector(untrained(tmp_path / "a.pth", name))
    whole = detector(points)
    assert whole.labels.shape == (len(points),)
    assert set(whole.names) <= set(detector.classes)
    holed = detector(np.insert(points, [0, 5, 5], np.nan, axis=0)).labels
    assert np.flatnonzero(holed < 0).tolist() == [0, 6, 7]
    assert_array_equal(holed[holed >= 0], whole.labels)


@pytest.mark.parametrize(
    "addition",
    [
        "import os; os.mkdir({marker!r})",
        "x = __import__('os').mkdir({marker!r})",
        "model = dict(type='os.mkdir', path={marker!r})",
        "model = dict(type='VoteNet', backbone=dict(type='os.mkdir', path={marker!r}))",
        "test_dataloader = dict(dataset=dict(pipeline=[dict(type='Compose', transforms=["
        "dict(type='LoadAnnotations3D', seg_3d_dtype=\"open({marker!r}, 'w')\")])]))",
    ],
)
def test_a_checkpoints_config_is_never_run(trained, tmp_path, addition):
    checkpoint = read_checkpoint(trained)
    checkpoint["meta"]["cfg"] += addition.format(marker=str(tmp_path / "made"))
    torch.save(checkpoint, tmp_path / "a.pth")
    with pytest.raises(ValueError, match=r"a\.pth cannot be used: its config"):
        Detector(tmp_path / "a.pth")
    assert not (tmp_path / "made").exists()


def test_missing_weights_are_an_error(trained, tmp_path):
    checkpoint = read_checkpoint(trained)
    checkpoint["state_dict"].popitem()
    torch.save(checkpoint, tmp_path / "a.pth")
    with pytest.raises(ValueError, match="1 missing"):
        Detector(tmp_path / "a.pth")
