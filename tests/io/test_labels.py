import json
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from pointdet_plugin.io import UP_AXES, Frame, Labels, read_labels, write_labels
from pointdet_plugin.io.label_json import is_prediction
from pointdet_plugin.ops import points_in_boxes

from ..scans import write_json_labels, yard

XYZ, _, BOXES, NAMES = yard(0)


@pytest.mark.parametrize("up", UP_AXES)
def test_an_exported_box_holds_its_points_as_labelcloud_draws_it(tmp_path, up):
    frame = Frame("mm", up)
    in_file = XYZ @ frame.axes * 1000
    assert_allclose(frame.points_in(in_file), XYZ, atol=1e-12)
    labels = Labels(frame.boxes_out(BOXES), NAMES)
    write_labels(tmp_path / "a.json", Path("a.ply"), labels, np.ones(4), up)
    expected = points_in_boxes(torch.tensor(XYZ), torch.tensor(BOXES)).numpy()
    for one, inside in zip(
        json.loads((tmp_path / "a.json").read_text())["objects"], expected.T, strict=True
    ):
        centre, size, turns = (
            list(one[key].values()) for key in ("centroid", "dimensions", "rotations")
        )
        local = Rotation.from_euler("xyz", turns, degrees=True).inv().apply(in_file - centre)
        assert np.array_equal((np.abs(local) <= np.array(size) / 2).all(axis=1), inside)
    read = read_labels(tmp_path / "a.json", up)
    assert read.names == NAMES
    assert_allclose(frame.boxes_in(read.boxes), BOXES, atol=1e-5)


@pytest.mark.parametrize("degrees", [True, False])
def test_both_of_labelclouds_angle_units(tmp_path, degrees):
    path = write_json_labels(tmp_path / "a.json", BOXES, NAMES, degrees)
    assert_allclose(read_labels(path).boxes, BOXES)


def test_small_angles_need_their_unit(tmp_path):
    path = write_json_labels(tmp_path / "a.json", np.array([[0, 0, 0, 1, 2, 3, 1.0]]), ["a"], False)
    with pytest.raises(ValueError, match="--angles"):
        read_labels(path)
    assert read_labels(path, angles="degrees").boxes[0, 6] == pytest.approx(np.pi / 180)
    (tmp_path / "_classes.json").write_text('{"format": "centroid_rel"}')
    assert read_labels(path).boxes[0, 6] == pytest.approx(1)


def test_a_box_on_its_side_is_stood_up_and_a_leaning_one_refused(tmp_path):
    path = write_json_labels(tmp_path / "a.json", np.array([[0, 0, 0, 1, 2, 3, 0]]), ["a"])
    text = path.read_text()
    path.write_text(text.replace('"rotations": {"x": 0', '"rotations": {"x": 90'))
    box = read_labels(path).boxes[0]
    assert (box[5], sorted(box[3:5])) == (2, [1, 3])
    assert abs(box[3] * np.cos(box[6])) + abs(box[4] * np.sin(box[6])) == pytest.approx(1)
    path.write_text(text.replace('"rotations": {"x": 0', '"rotations": {"x": 30'))
    with pytest.raises(ValueError, match=r"a\.json .* box 1 leans by 30"):
        read_labels(path)


@pytest.mark.parametrize(
    "text",
    [
        "1 2 3.5 4 5 6 0.5 office chair\n",
        "\ufeffx,y,z,dx,dy,dz,yaw,class\r\n\r\n1,2,3.5,4,5,6,0.5,office chair\r\n,,,,,,,\r\n",
        '# boxes\n1;2;3,5;4;5;6;0,5;"office chair"',
    ],
)
def test_text_rows(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    boxes, names = read_labels(tmp_path / "a.txt")
    assert (boxes.tolist(), names) == ([[1, 2, 3.5, 4, 5, 6, 0.5]], ["office chair"])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.txt", "1 2 3 4 5 6 chair", "line 1 is not"),
        ("a.txt", "chair 1 2 3 4 5 6 0", "line 1 is not"),
        ("a.txt", "1 2 3 4 5 6 0 0.9 chair", "line 1 has a number beside its class"),
        ("a.txt", "1 2 3 4 0 6 0 chair", "box 1 .* side of 0"),
        ("a.txt", "1 2 3 4 5 6 90 chair", "--angles degrees"),
        ("a.json", '{"objects": [{"name": "a", "vertices": []}]}', "lacks 'centroid'"),
        ("a.json", '{"objects": [', "line 1"),
    ],
)
def test_bad_labels_say_why(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=f"{name} cannot be read: .*{words}"):
        read_labels(tmp_path / name)


def test_a_null_name_is_no_class(tmp_path):
    with pytest.raises(ValueError, match="box 1 has no class"):
        read_labels(write_json_labels(tmp_path / "a.json", BOXES[:1], [None]), angles="degrees")


def test_a_corrected_prediction_is_told_from_an_untouched_one(tmp_path):
    path = tmp_path / "a.json"
    write_labels(path, Path("a.ply"), Labels(BOXES, NAMES), np.ones(4))
    assert is_prediction(path)
    path.write_text(path.read_text().replace("crate", "box"))
    assert not is_prediction(path)
