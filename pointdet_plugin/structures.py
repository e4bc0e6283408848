"""MMDetection3D's points and boxes. Only here are its bottom-centred boxes converted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from .ops import nms_3d

if TYPE_CHECKING:  # importing mmdet3d registers our parts, which need this module whole
    from mmdet3d.structures import BaseInstance3DBoxes, BasePoints, DepthInstance3DBoxes

SAME_OBJECT_IOU = 0.5


def box_tensor(boxes: BaseInstance3DBoxes | Tensor) -> Tensor:
    """(N, 7) boxes about their gravity centres. A tensor is taken to be in that form already."""
    if isinstance(boxes, Tensor):
        return boxes
    return torch.cat([boxes.gravity_center, boxes.tensor[:, 3:7]], dim=1)


def joined_box_tensor(scenes: Sequence[BaseInstance3DBoxes]) -> Tensor:
    """`box_tensor` of several scenes' boxes, in the ops of one."""
    from mmdet3d.structures import DepthInstance3DBoxes

    if all(type(boxes) is DepthInstance3DBoxes for boxes in scenes):
        return box_tensor(
            DepthInstance3DBoxes(torch.cat([boxes.tensor[:, :7] for boxes in scenes]))
        )
    return torch.cat(list(map(box_tensor, scenes)))


def depth_boxes(boxes: Tensor, oriented: bool = True) -> DepthInstance3DBoxes:
    from mmdet3d.structures import DepthInstance3DBoxes

    return DepthInstance3DBoxes(boxes, with_yaw=oriented, origin=(0.5, 0.5, 0.5))


def index_points(points: BasePoints, rows: np.ndarray) -> BasePoints:
    """As `points[rows]`, in a third of the time."""
    values = points.tensor.index_select(0, torch.as_tensor(rows, device=points.device))
    return type(points)(values, points.points_dim, points.attribute_dims)


def class_agnostic_nms(boxes: Tensor, scores: Tensor) -> Tensor:
    """The indices of each object's best box. For the sake of AP, models guess several classes."""
    return nms_3d(boxes, scores, SAME_OBJECT_IOU)
