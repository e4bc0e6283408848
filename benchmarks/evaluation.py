"""Our metric beside `indoor_eval`, on as many detections as 3DETR gives for ScanNet."""

from argparse import Namespace

import torch
from mmdet3d.evaluation import IndoorMetric
from mmengine.logging import MMLogger

from pointdet_plugin.evaluation import IndoorAPMetric
from pointdet_plugin.structures import depth_boxes

from .timing import print_header, print_row, race

SCENES, BOXES, QUERIES, CLASSES = 312, 14, 64, 18


def _scene() -> tuple[dict, dict]:
    true = torch.rand(BOXES, 7) * torch.tensor([6, 6, 1, 1, 1, 1, 0]) + torch.tensor(
        [0.3] * 6 + [0]
    )
    labels, nearest = torch.randint(CLASSES, (BOXES,)), torch.randint(BOXES, (QUERIES,))
    found = true[nearest] + 0.25 * torch.rand(QUERIES, 7) * (torch.arange(7) < 6)
    estimates = torch.arange(CLASSES).repeat(QUERIES)
    is_right = estimates == labels[nearest].repeat_interleave(CLASSES)
    return {"gt_bboxes_3d": depth_boxes(true), "gt_labels_3d": labels.numpy()}, {
        "bboxes_3d": depth_boxes(found.repeat_interleave(CLASSES, dim=0)),
        "scores_3d": torch.rand(len(estimates)) + 0.5 * is_right,
        "labels_3d": estimates,
    }


def run(options: Namespace) -> None:
    torch.manual_seed(0)
    results, scores = [_scene() for _ in range(SCENES)], {}

    def scoring(kind: type) -> None:
        metric = kind()
        metric.dataset_meta = {"classes": list(map(str, range(CLASSES))), "box_type_3d": "Depth"}
        scores[kind] = metric.compute_metrics(results)["mAP_0.25"]

    MMLogger.get_current_instance().setLevel("ERROR")
    own, stock, _ = race(lambda: scoring(IndoorAPMetric), {"stock": lambda: scoring(IndoorMetric)})
    print_header("Evaluation", "Ours, ms", "`indoor_eval`, ms", "Ratio", "Our AP25", "Its AP25")
    title = f"{SCENES} scenes of {QUERIES * CLASSES:,} detections"
    print_row(title, own, stock, f"{stock / own:.0f}x", *(f"{ap:.6f}" for ap in scores.values()))
