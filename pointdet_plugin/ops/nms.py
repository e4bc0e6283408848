"""Non-maximum suppression on exact rotated 3D IoU."""

import numpy as np
import torch
from torch import Tensor

from .boxes import to_frames
from .checks import check_finite, check_rows
from .cpu import nms as cpu
from .library import define_op


def _on_host(
    frames: np.ndarray, scores: np.ndarray, labels: np.ndarray, threshold: float
) -> np.ndarray:
    check_finite(boxes=frames, scores=scores)
    return cpu.nms(frames, labels, threshold)


# A mask has a shape that torch.compile can know; the list of indices does not.
_nms = define_op(
    "nms_3d(Tensor frames, Tensor scores, Tensor labels, float threshold) -> Tensor",
    _on_host,
    lambda frames, scores, labels, threshold: scores.new_empty(scores.shape, dtype=torch.bool),
)


def nms_3d(
    boxes: Tensor,  # (N, 7)
    scores: Tensor,  # (N,)
    iou_threshold: float,
    labels: Tensor | None = None,  # (N,); if given, only boxes of one label suppress each other
) -> Tensor:
    """The indices of the boxes that no better kept box overlaps by more than the threshold.

    They come best first. Equal scores go to the lowest index.
    """
    check_rows("boxes", boxes, 7, dims=(2,))
    labels = torch.zeros_like(scores, dtype=torch.int64) if labels is None else labels
    if not scores.shape == labels.shape == boxes.shape[:1]:
        raise ValueError(f"scores and labels need one value for each of the {len(boxes)} boxes")
    if not 0 <= iou_threshold <= 1:
        raise ValueError(f"iou_threshold must be from 0 to 1, not {iou_threshold}")
    scores, order = scores.detach().cpu().double().sort(descending=True, stable=True)
    frames = to_frames(boxes.detach().cpu().double())[order]
    return order[_nms(frames, scores, labels.cpu()[order], iou_threshold)].to(boxes.device)
