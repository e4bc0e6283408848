import math

import pytest
import torch
from mmdet3d.evaluation import IndoorMetric
from torch.testing import assert_close

from pointdet_plugin.evaluation import IndoorAPMetric
from pointdet_plugin.layers import SceneBounds
from pointdet_plugin.models.coders import BoxReference, ThreeDETRBoxCoder
from pointdet_plugin.structures import depth_boxes
from pointdet_plugin.synthesis import CLASSES, generate_room

from ..helpers import MMCV_LITE
from ..ops.samples import random_boxes

BOUNDS = SceneBounds(torch.tensor([[[-1.0, 0, 2]]]), torch.tensor([[[4.0, 5, 3]]]))


@pytest.mark.parametrize("bins", [1, 5, 12])
def test_any_yaw_survives_a_round_trip(bins):
    coder, boxes = ThreeDETRBoxCoder(bins), random_boxes(500)[None]
    boxes[0, :49, 6] = torch.arange(-24, 25) * math.pi / 12  # bin edges
    reference = BoxReference(BOUNDS, torch.zeros_like(boxes))
    codes = coder.encode(boxes, reference)
    decoded = coder.decode(codes, reference)
    assert codes["yaw_residual"].abs().max() <= 1
    assert decoded[..., 6].abs().max() <= math.pi + 1e-6
    assert_close(decoded[..., :6], boxes[..., :6])
    assert ((decoded - boxes)[..., 6] / 2).sin().abs().max() < 1e-5


def test_a_centre_stays_within_max_offset_of_its_query():
    coder = ThreeDETRBoxCoder(max_offset=0.75)
    reference = BoxReference(BOUNDS, torch.tensor([[[1.0, 1, 1, 9, 9, 9, 0]]]))
    outputs = {"center": torch.tensor([[[-99.0, 0, 99]]]), "size": torch.zeros(1, 1, 3)}
    box = coder.decode(coder.activate(outputs, reference), reference)
    assert box.flatten().tolist() == pytest.approx([0.25, 1, 1.75, 2, 2.5, 1.5, 0])


@pytest.mark.parametrize("metric_type", [IndoorMetric, IndoorAPMetric])
def test_coded_oriented_truth_scores_one(metric_type):
    if metric_type is IndoorMetric and not MMCV_LITE:
        pytest.skip("compiled mmcv's box_iou_rotated is wrong for boxes that differ by rounding")
    coder, metric = ThreeDETRBoxCoder(12), metric_type(iou_thr=[0.25, 0.5, 0.95])
    metric.dataset_meta = {"classes": CLASSES}
    for seed in range(8):
        points, boxes, labels = map(torch.from_numpy, generate_room(seed, 500, oriented=True)[:3])
        reference = BoxReference(SceneBounds.around(points[None, :, :3]), 0 * boxes[None])
        decoded = coder.decode(coder.encode(boxes[None], reference), reference)[0]
        found = {
            "bboxes_3d": depth_boxes(decoded),
            "scores_3d": torch.ones(len(boxes)),
            "labels_3d": labels,
        }
        truth = {"gt_bboxes_3d": depth_boxes(boxes), "gt_labels_3d": labels.numpy()}
        metric.process({}, [{"pred_instances_3d": found, "eval_ann_info": truth}])
    scores = metric.evaluate(8)
    assert scores["mAP_0.25"] == scores["mAP_0.50"] == scores["mAP_0.95"] == 1
