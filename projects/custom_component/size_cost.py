"""A matching cost of your own."""

from typing import Any

import torch
from mmdet3d.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor


@TASK_UTILS.register_module()
class SizeCost:
    """Prefers the queries whose boxes have the right size."""

    def __init__(self, weight: float) -> None:
        self.weight = weight

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, **_: Any
    ) -> Tensor:
        predicted, true = pred_instances.bboxes_3d[:, 3:6], gt_instances.bboxes_3d[:, 3:6]
        return self.weight * torch.cdist(predicted, true, p=1)  # (predictions, boxes)
