"""Whatever a shipped pipeline draws at random, points stay in their boxes and keep their labels."""

import numpy as np
import pytest
import torch
from mmdet3d.registry import DATASETS

from pointdet_plugin.datasets.layout import write_split
from pointdet_plugin.io.scan import Scan
from pointdet_plugin.ops import points_in_boxes
from pointdet_plugin.structures import box_tensor

from ..helpers import load_config
from ..scans import yard


@pytest.mark.parametrize(
    "name",
    [
        "3detr_1xb8_scannet-3d",
        "3detr-m-color_1xb8_sunrgbd-3d",
        "pointdet_1xb8_scannet-3d",
        "pointdet_1xb8_sunrgbd-3d",
        "pointdet_rooms",
        "pointdet_rooms-oriented",
    ],
)
def test_points_inside_a_box_stay_inside_it(tmp_path, name):
    oriented, rng = "sunrgbd" in name or "oriented" in name, np.random.default_rng(0)
    boxes = yard(0)[2]
    if not oriented:  # as earlier releases stored boxes that lie along the axes
        boxes[:, 6] = np.arange(4) * np.pi / 2
    xyz = rng.uniform((-2.2, -2.2, 0), (2.2, 2.2, 1.6), (900_000, 3))
    inside = points_in_boxes(
        torch.tensor(xyz), torch.tensor(boxes * (1, 1, 1, 0.99, 0.99, 0.99, 1))
    )
    xyz = xyz[inside.any(1).numpy()]  # enough for the cuboid crop
    scan = Scan(np.column_stack([xyz, rng.random(xyz.shape)]), boxes, np.arange(4))
    write_split(tmp_path / "infos.pkl", [("scan", scan)], "abcd")
    steps = [step for step in load_config(name).train_pipeline if step.type != "GlobalAlignment"]
    settings = {"data_root": str(tmp_path), "ann_file": "infos.pkl", "oriented": oriented}
    dataset = DATASETS.build({"type": "ScansDataset", "pipeline": steps, **settings})
    for seed in range(12):
        np.random.seed(seed)
        sample = dataset[0]
        found = box_tensor(sample["data_samples"].gt_instances_3d.bboxes_3d)
        held = points_in_boxes(sample["inputs"]["points"][:, :3], found)
        if len(found) == 4:
            assert held.any(1).all()
        else:  # a crop may keep points of a box whose centre it cut off, but none just outside one
            near = points_in_boxes(
                sample["inputs"]["points"][:, :3], found * torch.tensor([1, 1, 1, 1.2, 1.2, 1.2, 1])
            )
            assert torch.equal(held, near)
