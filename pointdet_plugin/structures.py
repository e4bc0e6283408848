"""The one place that converts between MMDetection3D's bottom-centred boxes and our tensors."""

import torch
from mmdet3d.structures import BaseInstance3DBoxes, DepthInstance3DBoxes
from torch import Tensor

from .ops import nms_3d

SAME_OBJECT_IOU = 0.5


def box_tensor(boxes: BaseInstance3DBoxes | Tensor) -> Tensor:
    """(N, 7) boxes about their gravity centres. A tensor is taken to be in that form already."""
    if isinstance(boxes, Tensor):
        return boxes
    return torch.cat([boxes.gravity_center, boxes.tensor[:, 3:7]], dim=1)


def depth_boxes(boxes: Tensor, oriented: bool = True) -> DepthInstance3DBoxes:
    return DepthInstance3DBoxes(boxes, with_yaw=oriented, origin=(0.5, 0.5, 0.5))


def one_class_each(boxes: Tensor, scores: Tensor) -> Tensor:
    """The indices of each object's best box. For the sake of AP, models guess several classes."""
    return nms_3d(boxes, scores, SAME_OBJECT_IOU)
