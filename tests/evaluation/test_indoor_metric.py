import pytest
import torch
from mmdet3d.evaluation import IndoorMetric

from pointdet_plugin.evaluation import IndoorAPMetric
from pointdet_plugin.structures import depth_boxes

from ..ops.samples import random_boxes


def scene(boxes, labels, true_boxes, true_labels):
    found = {
        "bboxes_3d": depth_boxes(boxes),
        "scores_3d": torch.rand(len(boxes)),
        "labels_3d": labels,
    }
    truth = {"gt_bboxes_3d": depth_boxes(true_boxes), "gt_labels_3d": true_labels.numpy()}
    return {"pred_instances_3d": found, "eval_ann_info": truth}


def evaluate(metric, scenes, classes=("bed", "sofa", "desk")):
    metric.dataset_meta = {"classes": classes}
    metric.process({}, scenes)
    return metric.evaluate(len(scenes))


def test_equals_the_stock_metric():
    scenes = []
    for seed, (box_count, copies) in enumerate([(9, 4), (0, 0), (6, 0), (12, 3), (5, 1)]):
        true_boxes, true_labels = (
            random_boxes(box_count, seed, spread=4),
            torch.arange(box_count) % 3,
        )
        boxes = torch.cat([true_boxes.repeat(copies, 1), random_boxes(8, seed + 50, spread=4)])
        boxes *= 1 + 0.06 * torch.randn_like(boxes)
        labels = torch.cat([true_labels.repeat(copies), torch.arange(8) % 2])
        scenes.append(scene(boxes, labels, true_boxes, true_labels))
    expected = evaluate(IndoorMetric(), scenes)
    assert 0.05 < expected["mAP_0.50"] < expected["mAP_0.25"] < 0.9
    assert evaluate(IndoorAPMetric(), scenes) == pytest.approx(expected, abs=1e-6)


def test_a_class_without_true_boxes_is_named_and_left_out(monkeypatch):
    said = []
    monkeypatch.setattr(
        "pointdet_plugin.evaluation.indoor_metric.print_log", lambda text, **_: said.append(text)
    )
    boxes = random_boxes(3)
    scenes = [scene(boxes, torch.arange(3), boxes[:2], torch.arange(2))]
    assert evaluate(IndoorMetric(), scenes)["mAP_0.25"] == 1
    assert evaluate(IndoorAPMetric(), scenes)["mAP_0.25"] == 1
    assert said[0].endswith("true box: desk")


def test_no_detections_score_zero_and_no_truth_scores_nothing():
    boxes, labels = random_boxes(3), torch.arange(3)
    assert (
        evaluate(IndoorAPMetric(), [scene(boxes[:0], labels[:0], boxes, labels)])["mAP_0.25"] == 0
    )
    assert evaluate(IndoorAPMetric(), [scene(boxes, labels, boxes[:0], labels[:0])]) == {}
