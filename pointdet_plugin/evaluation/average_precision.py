"""Average precision of 3D detections, by the PASCAL VOC rules that `indoor_eval` follows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..ops import box_iou_3d


class Scene(NamedTuple):
    boxes: Tensor  # (D, 7)
    scores: Tensor  # (D,)
    labels: Tensor  # (D,)
    true_boxes: Tensor  # (G, 7)
    true_labels: Tensor  # (G,)


class ClassResult(NamedTuple):
    average_precision: float
    recall: float


def _best_overlaps(scene: Scene) -> tuple[Tensor, Tensor]:
    """For each detection, its greatest IoU with a true box of its class, and that box."""
    if len(scene.true_boxes) == 0:
        return torch.zeros(len(scene.boxes)), torch.zeros(len(scene.boxes), dtype=torch.int64)
    iou = box_iou_3d(scene.boxes, scene.true_boxes)
    best = torch.where(scene.labels[:, None] == scene.true_labels, iou, 0).max(dim=1)
    return best.values, best.indices


def _score_class(
    overlaps: np.ndarray, targets: np.ndarray, box_count: int, threshold: float
) -> ClassResult:
    """Score detections given best first. Only the first to claim a box is right."""
    close = np.flatnonzero(overlaps > threshold)
    ranks = np.sort(close[np.unique(targets[close], return_index=True)[1]])
    precision = np.arange(1, len(ranks) + 1) / (ranks + 1)
    envelope = np.maximum.accumulate(precision[::-1])
    return ClassResult(float(envelope.sum() / box_count), len(ranks) / box_count)


def evaluate(
    scenes: Sequence[Scene], thresholds: Sequence[float]
) -> dict[float, dict[int, ClassResult]]:
    """For each IoU threshold, the result of each class that has a true box."""
    overlaps, targets, boxes_before = [], [], 0
    for scene in scenes:
        overlap, target = _best_overlaps(scene)
        overlaps.append(overlap)
        targets.append(target + boxes_before)
        boxes_before += len(scene.true_boxes)

    order = torch.cat([scene.scores for scene in scenes]).argsort(descending=True, stable=True)
    labels = torch.cat([scene.labels for scene in scenes])[order].numpy()
    ranked_overlaps, ranked_targets = (
        torch.cat(part)[order].numpy() for part in (overlaps, targets)
    )
    present, box_counts = torch.cat([scene.true_labels for scene in scenes]).unique(
        return_counts=True
    )

    results: dict[float, dict[int, ClassResult]] = {threshold: {} for threshold in thresholds}
    for label, box_count in zip(present.tolist(), box_counts.tolist(), strict=True):
        members = np.flatnonzero(labels == label)
        for threshold in thresholds:
            results[threshold][label] = _score_class(
                ranked_overlaps[members], ranked_targets[members], box_count, threshold
            )
    return results
