"""Matching costs with mmdet's interface. Each gives (Q, G), and lower is a better match.

`scores` are logits. `bboxes_3d` is a tensor in our convention, or MMDetection3D boxes.
"""

from typing import Any

import torch
from mmdet.models.task_modules.assigners.match_cost import BaseMatchCost
from mmdet3d.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor

from ...ops import box_giou_3d
from ...structures import box_tensor

SceneMeta = dict[str, Any] | None


@TASK_UTILS.register_module()
class GIoUCost3D(BaseMatchCost):
    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, img_meta: SceneMeta = None
    ) -> Tensor:
        giou = box_giou_3d(box_tensor(pred_instances.bboxes_3d), box_tensor(gt_instances.bboxes_3d))
        return -self.weight * giou


@TASK_UTILS.register_module()
class CenterCost3D(BaseMatchCost):
    """L1 distance between centres: in metres, or in `img_meta["scene_extent"]`s if `relative`."""

    def __init__(self, weight: float = 1.0, relative: bool = False) -> None:
        super().__init__(weight)
        self.relative = relative

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, img_meta: SceneMeta = None
    ) -> Tensor:
        predicted, true = box_tensor(pred_instances.bboxes_3d), box_tensor(gt_instances.bboxes_3d)
        offsets = (predicted[:, None, :3] - true[:, :3]).abs()
        if self.relative:
            if not img_meta or "scene_extent" not in img_meta:
                raise ValueError("CenterCost3D(relative=True) needs img_meta['scene_extent']")
            offsets = offsets / img_meta["scene_extent"]
        return self.weight * offsets.sum(-1)


@TASK_UTILS.register_module()
class PriorCost3D(BaseMatchCost):
    """The distance from where a prediction started to a box's centre, in that box's diagonals."""

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, img_meta: SceneMeta = None
    ) -> Tensor:
        true = box_tensor(gt_instances.bboxes_3d)
        distances = torch.cdist(
            pred_instances.priors[:, :3], true[:, :3], compute_mode="donot_use_mm_for_euclid_dist"
        )
        return self.weight * distances / true[:, 3:6].norm(dim=1).clamp(min=1e-6)


@TASK_UTILS.register_module()
class ObjectnessCost(BaseMatchCost):
    """Minus the probability of any object, where the last logit is "no object"."""

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, img_meta: SceneMeta = None
    ) -> Tensor:
        objectness = 1 - pred_instances.scores.softmax(-1)[:, -1:]
        return (-self.weight * objectness).expand(-1, len(gt_instances))
