from pathlib import Path

import torch
from mmengine.structures import InstanceData

from tests.cli.test_train_and_test import rooms_arguments
from tests.helpers import ROOT, run_tool

from .size_cost import SizeCost


def test_it_sums_the_differences_in_size():
    boxes = InstanceData(bboxes_3d=torch.tensor([[9.0, 9, 9, 1, 2, 3, 0], [0, 0, 0, 2, 2, 1, 1]]))
    assert SizeCost(weight=2)(boxes, boxes[:1]).tolist() == [[0], [6]]


def test_the_config_trains_with_it(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    config = Path(__file__).with_name("3detr_size-cost.py")
    printed = run_tool("train.py", config, *rooms_arguments(tmp_path))
    assert "type='SizeCost'" in printed
    assert (tmp_path / "work" / "epoch_2.pth").exists()
