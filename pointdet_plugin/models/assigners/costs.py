"""Matching costs with mmdet's interface. Each gives (Q, G), and lower is a better match.

`scores` are logits. `bboxes_3d` is a tensor in our convention, or MMDetection3D boxes.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.task_modules.assigners.match_cost import BaseMatchCost
from mmdet3d.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor

from ...ops import box_giou_3d
from ...structures import box_tensor

SceneMeta = dict[str, Any] | None


class BatchedCost(BaseMatchCost):
    """A cost that scores a whole batch in the ops that one scene would take."""

    def batched(self, predicted: InstanceData, true: Tensor, metas: Sequence[SceneMeta]) -> Tensor:
        """(B, Q, G), from (B, Q, ...) predictions and (B, G, 7) true boxes, padded to one count."""
        raise NotImplementedError

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, img_meta: SceneMeta = None
    ) -> Tensor:
        true = box_tensor(gt_instances.bboxes_3d)[None]
        return self.batched(stack_scenes([pred_instances]), true, [img_meta])[0]


def stack_scenes(scenes: Sequence[InstanceData]) -> InstanceData:
    names = {"scores", "bboxes_3d", "priors"}.intersection(scenes[0].keys())
    return InstanceData(
        **{name: torch.stack([box_tensor(scene[name]) for scene in scenes]) for name in names}
    )


@TASK_UTILS.register_module()
class GIoUCost3D(BatchedCost):
    def batched(self, predicted: InstanceData, true: Tensor, metas: Sequence[SceneMeta]) -> Tensor:
        oriented = any((meta or {}).get("oriented", True) for meta in metas)
        return -self.weight * box_giou_3d(predicted.bboxes_3d, true, oriented=oriented)


@TASK_UTILS.register_module()
class CenterCost3D(BatchedCost):
    """L1 distance between centres: in metres, or in `img_meta["scene_extent"]`s if `relative`."""

    def __init__(self, weight: float = 1.0, relative: bool = False) -> None:
        super().__init__(weight)
        self.relative = relative

    def batched(self, predicted: InstanceData, true: Tensor, metas: Sequence[SceneMeta]) -> Tensor:
        offsets = (predicted.bboxes_3d[:, :, None, :3] - true[:, None, :, :3]).abs()
        if self.relative:
            extents = [meta["scene_extent"] for meta in metas if meta and "scene_extent" in meta]
            if len(extents) < len(metas):
                raise ValueError("CenterCost3D(relative=True) needs img_meta['scene_extent']")
            offsets = offsets / torch.stack(extents)[:, None, None]
        return self.weight * offsets.sum(-1)


@TASK_UTILS.register_module()
class PriorCost3D(BatchedCost):
    """The distance from where a prediction started to a box's centre, in that box's diagonals."""

    def batched(self, predicted: InstanceData, true: Tensor, metas: Sequence[SceneMeta]) -> Tensor:
        distances = torch.cdist(
            predicted.priors[..., :3], true[..., :3], compute_mode="donot_use_mm_for_euclid_dist"
        )
        return self.weight * distances / true[:, None, :, 3:6].norm(dim=-1).clamp(min=1e-6)


@TASK_UTILS.register_module()
class ObjectnessCost(BatchedCost):
    """Minus the probability of any object, where the last logit is "no object"."""

    activation = "softmax"

    def batched(self, predicted: InstanceData, true: Tensor, metas: Sequence[SceneMeta]) -> Tensor:
        objectness = 1 - predicted.scores.softmax(-1)[..., -1:]
        return (-self.weight * objectness).expand(-1, -1, true.shape[1])
