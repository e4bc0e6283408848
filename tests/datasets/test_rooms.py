import numpy as np
import pytest
import torch
from torch.testing import assert_close

from pointdet_plugin import ops
from pointdet_plugin.datasets.rooms import POINT_CLASSES, GeneratedRoomsDataset, generate_room
from pointdet_plugin.structures import box_tensor


@pytest.mark.parametrize("oriented", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_boxes_hold_their_furniture(seed, oriented):
    points, boxes, *_ = map(torch.from_numpy, generate_room(seed, 8000, oriented))
    xyz = points[:, :3]
    assert (boxes[:, 6] != 0).any() == oriented
    assert ops.box_iou_3d(boxes, boxes).triu(1).max() < 0.2

    grown = boxes + torch.tensor([0, 0, 0, 0.06, 0.06, 0.06, 0])
    inside = ops.points_in_boxes(xyz, grown)
    on_shell = (xyz[:, 2] < 0.03) | (xyz[:, :2].abs() > xyz[:, :2].abs().amax(0) - 0.05).any(1)
    assert (inside.any(1) | on_shell).all()
    assert (inside & ~on_shell[:, None]).sum(0).min() > 30


def test_a_seed_gives_one_room():
    assert np.array_equal(generate_room(3, 100).points, generate_room(3, 100).points)
    assert not np.array_equal(generate_room(3, 100).points, generate_room(4, 100).points)


def test_the_dataset_writes_its_rooms_once_and_reads_them_back(tmp_path):
    settings = {"data_root": tmp_path, "num_rooms": 3, "num_points": 200, "oriented": True}
    dataset = GeneratedRoomsDataset(seed=5, **settings)
    room, info = generate_room((5, 2), 200, oriented=True), dataset.get_data_info(2)
    assert np.array_equal(np.fromfile(info["lidar_path"], np.float32), room.points.ravel())
    assert_close(box_tensor(info["ann_info"]["gt_bboxes_3d"]), torch.from_numpy(room.boxes))

    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")}
    GeneratedRoomsDataset(seed=5, **settings)
    GeneratedRoomsDataset(seed=6, **settings)
    assert {path: path.stat().st_mtime_ns for path in written} == written
    assert len(list(tmp_path.rglob("points/*.bin"))) == 6


def test_point_labels_agree_with_the_boxes():
    room = generate_room(1, 8000, oriented=True)
    xyz, on_furniture = torch.from_numpy(room.points[:, :3]), room.point_instances > 0
    grown = torch.from_numpy(room.boxes) + torch.tensor([0, 0, 0, 0.06, 0.06, 0.06, 0])
    owners = room.point_instances[on_furniture] - 1
    assert ops.points_in_boxes(xyz, grown).numpy()[on_furniture, owners].all()
    assert np.array_equal(room.point_labels[on_furniture], room.labels[owners])
    assert xyz[room.point_labels == POINT_CLASSES.index("floor"), 2].abs().max() < 0.03
