import math

import pytest
import torch

from pointdet_plugin import ops

from . import twins
from .samples import CLOUDS, cloud, degenerate_boxes, random_boxes

pytestmark = pytest.mark.usefixtures("two_threads")


@pytest.mark.parametrize("kind", CLOUDS)
@pytest.mark.parametrize("make", [random_boxes, degenerate_boxes])
def test_points_in_boxes_equals_its_twin(kind, make, device):
    xyz = torch.stack([cloud(kind, 3000, seed) for seed in range(2)])
    boxes = make(80).view(2, 40, 7)
    expected = torch.stack(
        [twins.points_in_boxes(*scene) for scene in zip(xyz, boxes, strict=True)]
    )
    xyz, boxes = xyz.to(device), boxes.to(device)
    assert torch.equal(ops.points_in_boxes(xyz, boxes).cpu(), expected)
    assert torch.equal(ops.count_points_in_boxes(xyz, boxes).cpu(), expected.sum(1))


def test_yaw_turns_counter_clockwise():
    box = torch.tensor([[0, 0, 0, 4, 0.2, 1, math.radians(30)]])
    xyz = torch.tensor([[math.sqrt(3) / 2, 0.5, 0], [math.sqrt(3) / 2, -0.5, 0]])
    assert ops.points_in_boxes(xyz, box).tolist() == [[True], [False]]


def test_no_points_or_no_boxes():
    xyz, boxes = cloud("uniform", 4), random_boxes(3)
    assert ops.points_in_boxes(xyz, boxes[:0]).shape == (4, 0)
    assert ops.count_points_in_boxes(xyz[:0], boxes).tolist() == [0, 0, 0]
    assert ops.nms_3d(boxes[:0], torch.empty(0), 0.5).tolist() == []


def test_aligned_hull_is_the_footprints_envelope():
    boxes = random_boxes(20)
    for box, hull in zip(boxes.tolist(), ops.aligned_hull(boxes).tolist(), strict=True):
        assert twins.footprint(hull).bounds == pytest.approx(twins.footprint(box).bounds, abs=1e-5)
        assert (hull[2], hull[5], hull[6]) == (box[2], box[5], 0)


@pytest.mark.parametrize("threshold", [0.0, 0.1, 0.4])
@pytest.mark.parametrize("class_count", [1, 4])
def test_nms_equals_its_twin(threshold, class_count, device):
    boxes = random_boxes(1200, spread=9).double()
    scores, labels = (torch.arange(1200) * 7 % 50) / 50, torch.arange(1200) % class_count
    expected = twins.nms(ops.box_iou_3d(boxes, boxes), scores, threshold, labels)
    given = labels.to(device) if class_count > 1 else None
    assert 10 < len(expected) < 1200
    assert ops.nms_3d(boxes.to(device), scores.to(device), threshold, given).tolist() == expected


def test_bad_input_is_named():
    xyz, boxes, scores = cloud("uniform", 4), random_boxes(3), torch.ones(3)
    with pytest.raises(ValueError, match="boxes holds NaN"):
        ops.points_in_boxes(xyz, boxes * torch.nan)
    with pytest.raises(ValueError, match="same scenes"):
        ops.points_in_boxes(xyz[None], boxes)
    with pytest.raises(ValueError, match="scores holds NaN"):
        ops.nms_3d(boxes, scores * torch.nan, 0.5)
    with pytest.raises(ValueError, match="one value for each of the 3 boxes"):
        ops.nms_3d(boxes, scores[:2], 0.5)
    with pytest.raises(ValueError, match="from 0 to 1"):
        ops.nms_3d(boxes, scores, 25)
