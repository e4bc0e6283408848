import numpy as np
import pytest
import torch
from torch.testing import assert_close

from pointdet_plugin import ops
from pointdet_plugin.datasets.rooms import (
    GeneratedObjectsDataset,
    GeneratedRoomsDataset,
    GeneratedRoomsSegDataset,
)
from pointdet_plugin.structures import box_tensor
from pointdet_plugin.synthesis import (
    CLASSES,
    POINT_CLASSES,
    generate_object,
    generate_room,
    scanner,
)
from pointdet_plugin.synthesis.solids import BLOCK, join, solid

GREY = (0.5, 0.5, 0.5, 0)


@pytest.fixture(scope="module")
def rooms():
    return [generate_room(seed, 3000, oriented=True) for seed in range(30)]


def boxes_of(room, name):
    return torch.from_numpy(room.boxes[room.labels == CLASSES.index(name)])


@pytest.mark.parametrize("single_view", [False, True])
@pytest.mark.parametrize("oriented", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_boxes_and_point_labels_agree(seed, oriented, single_view):
    room = generate_room(seed, 3000, oriented, single_view)
    assert room.points.shape == (3000, 6)
    assert 0 <= room.points[:, 3:].min() < room.points[:, 3:].max() <= 255
    assert (room.boxes[:, 6] != 0).any() == oriented

    on_furniture = room.point_instances > 0
    owners = room.point_instances[on_furniture] - 1
    assert set(owners) == set(range(len(room.boxes)))
    assert np.array_equal(room.point_labels[on_furniture], room.labels[owners])
    assert (room.point_labels[~on_furniture] >= len(CLASSES)).all()
    grown = torch.from_numpy(room.boxes) + torch.tensor([0, 0, 0, 0.12, 0.12, 0.12, 0])
    inside = ops.points_in_boxes(torch.from_numpy(room.points[:, :3]), grown).numpy()
    assert inside[on_furniture, owners].mean() > 0.99


def test_a_seed_gives_one_room():
    assert np.array_equal(generate_room(3, 100).points, generate_room(3, 100).points)
    assert not np.array_equal(generate_room(3, 100).points, generate_room(4, 100).points)


def test_every_class_occurs_and_the_floor_is_at_zero(rooms):
    labels = np.concatenate([room.point_labels for room in rooms])
    assert set(labels) == set(range(len(POINT_CLASSES)))
    heights = np.concatenate([room.points[:, 2] for room in rooms])
    assert np.abs(heights[labels == POINT_CLASSES.index("floor")]).max() < 0.1


def test_chairs_reach_under_tables_but_no_cabinet_does(rooms):
    def overlaps(first, second):
        return [ops.box_iou_3d(boxes_of(room, first), boxes_of(room, second)) for room in rooms]

    assert sum((iou > 0.02).sum() for iou in overlaps("chair", "table")) > 10
    assert all((iou < 0.005).all() for iou in overlaps("cabinet", "table"))


def test_doors_and_pictures_are_thin(rooms):
    for name in ("door", "picture"):
        assert torch.cat([boxes_of(room, name) for room in rooms])[:, 3].max() < 0.2


def test_a_camera_sees_only_the_nearest_surface():
    near = solid(BLOCK, (1, 1.1), (-0.2, 0.2), (-2, 2), GREY)
    far = solid(BLOCK, (3, 3.1), (-5, 5), (-5, 5), GREY)
    camera = scanner.Cameras(np.zeros((1, 3)), np.zeros(1), np.zeros(1))
    xyz = scanner.scan(np.random.default_rng(0), join([near, far]), camera, 3000).xyz
    on_far = xyz[:, 0] > 2
    assert 0.5 < on_far.mean() < 0.8
    assert np.abs(xyz[on_far, 1]).min() > 0.55  # the shadow is 0.6 wide on each side
    assert xyz[on_far, 0].std() > 2 * xyz[~on_far, 0].std() > 0


@pytest.mark.parametrize("label", range(len(CLASSES)), ids=CLASSES)
def test_objects_of_a_class_vary(label):
    heights = [np.ptp(generate_object(seed, label, 300)[:, 2]) for seed in range(8)]
    assert 0.25 < min(heights) < max(heights) - 0.04 < 2.4


def test_the_dataset_writes_its_rooms_once_and_reads_them_back(tmp_path):
    settings = {"data_root": tmp_path, "num_rooms": 3, "num_points": 200, "oriented": True}
    dataset = GeneratedRoomsDataset(seed=5, **settings)
    room, info = generate_room((5, 2), 200, oriented=True), dataset.get_data_info(2)
    assert np.array_equal(np.fromfile(info["lidar_path"], np.float32), room.points.ravel())
    assert np.array_equal(np.fromfile(info["pts_instance_mask_path"], "i8"), room.point_instances)
    assert_close(box_tensor(info["ann_info"]["gt_bboxes_3d"]), torch.from_numpy(room.boxes))

    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")}
    GeneratedRoomsDataset(seed=5, **settings)
    GeneratedRoomsDataset(seed=6, **settings)
    GeneratedRoomsDataset(seed=5, single_views=True, **settings)
    assert {path: path.stat().st_mtime_ns for path in written} == written
    assert len(list(tmp_path.rglob("points/*.bin"))) == 9


def test_a_subset_of_the_classes_is_renumbered(tmp_path):
    chosen = {"classes": ["picture", "door"]}
    settings = {"data_root": tmp_path, "num_rooms": 1, "seed": 0, "num_points": 3000}
    room = generate_room((0, 0), 3000, oriented=True)
    expected = [CLASSES[n] for n in room.labels if CLASSES[n] in chosen["classes"]]
    truth = GeneratedRoomsDataset(**settings, oriented=True, metainfo=chosen).get_data_info(0)
    assert [chosen["classes"][n] for n in truth["ann_info"]["gt_labels_3d"]] == expected != []

    table = GeneratedRoomsSegDataset(**settings, metainfo=chosen, ignore_index=2).seg_label_mapping
    assert table[[POINT_CLASSES.index(n) for n in ("picture", "door", "bed")]].tolist() == [0, 1, 2]

    objects = GeneratedObjectsDataset(2, seed=0, metainfo=chosen)
    door = objects.read_points(objects.get_data_info(1))
    assert np.array_equal(door, generate_object((0, 1), CLASSES.index("door"), 1024))
