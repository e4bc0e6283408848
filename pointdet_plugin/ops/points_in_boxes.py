"""Which points lie in which boxes. A point on a face is inside."""

import numpy as np
import torch
from torch import Tensor

from .boxes import to_frames
from .checks import check_finite, check_rows
from .cpu import points_in_boxes as cpu
from .library import define_op


def _on_host(xyz: np.ndarray, frames: np.ndarray, count_only: bool) -> np.ndarray:
    check_finite(xyz=xyz, boxes=frames)
    return cpu.points_in_boxes(xyz, frames, count_only)


def _meta(xyz: Tensor, frames: Tensor, count_only: bool) -> Tensor:
    if count_only:
        return xyz.new_empty(frames.shape[:2], dtype=torch.int64)
    return xyz.new_empty((*frames.shape[:2], xyz.shape[1]), dtype=torch.bool)


_points_in_boxes = define_op(
    "points_in_boxes(Tensor xyz, Tensor frames, bool count_only) -> Tensor", _on_host, _meta
)


def _test_points(xyz: Tensor, boxes: Tensor, count_only: bool) -> Tensor:
    check_rows("xyz", xyz, 3, dims=(2, 3))
    check_rows("boxes", boxes, 7, dims=(2, 3))
    if xyz.shape[:-2] != boxes.shape[:-2]:
        raise ValueError(
            f"xyz {tuple(xyz.shape)} and boxes {tuple(boxes.shape)} must hold the same scenes"
        )
    if xyz.dim() == 2:
        return _test_points(xyz[None], boxes[None], count_only)[0]
    frames = to_frames(boxes.detach().cpu().double())  # not every device has float64
    return _points_in_boxes(xyz.detach().float(), frames, count_only)


def points_in_boxes(xyz: Tensor, boxes: Tensor) -> Tensor:
    """Test ([B,] N, 3) points against ([B,] K, 7) boxes, giving a ([B,] N, K) mask."""
    return _test_points(xyz, boxes, count_only=False).transpose(-1, -2)


def count_points_in_boxes(xyz: Tensor, boxes: Tensor) -> Tensor:
    """The ([B,] K) number of points in each box, without building the mask."""
    return _test_points(xyz, boxes, count_only=True)
