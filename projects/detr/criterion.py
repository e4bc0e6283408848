"""DETR's set loss: our Hungarian matching, with mmdet's 2D costs and losses."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_xyxy_to_cxcywh
from mmdet.utils import reduce_mean
from mmengine.structures import InstanceData
from torch import Tensor, nn

from pointdet_plugin.models.assigners import SetAssigner3D

Config = dict[str, Any]
UNIT_IMAGE = {"img_shape": (1, 1)}  # boxes are matched as fractions, which changes no cost


class ImageSetCriterion(nn.Module):
    def __init__(
        self,
        class_logits: Sequence[int],
        no_object: int,  # the last logit
        match_costs: Sequence[Config],
        no_object_weight: float,
        loss_cls: Config,
        loss_bbox: Config,
        loss_iou: Config,
    ) -> None:
        super().__init__()
        self.class_logits = class_logits
        self.no_object = no_object
        self.no_object_weight = no_object_weight
        self.assigner = SetAssigner3D(match_costs)  # only its costs know what a box is
        self.loss_cls, self.loss_bbox, self.loss_iou = map(
            MODELS.build, (loss_cls, loss_bbox, loss_iou)
        )

    def _truth(self, sample: DetDataSample) -> InstanceData:
        boxes, labels = sample.gt_instances.bboxes, sample.gt_instances.labels
        size = boxes.new_tensor(sample.img_shape[::-1]).repeat(2)
        return InstanceData(
            bboxes=boxes / size, labels=labels.new_tensor(self.class_logits)[labels]
        )

    def forward(
        self, logits: Tensor, boxes: Tensor, samples: Sequence[DetDataSample]
    ) -> dict[str, Tensor]:
        """Sums over the layers of (L, B, Q, ...) predictions."""
        truths, corners = list(map(self._truth, samples)), bbox_cxcywh_to_xyxy(boxes)
        candidates = [
            InstanceData(scores=logits[:, n].flatten(0, 1), bboxes=corners[:, n].flatten(0, 1))
            for n in range(len(samples))
        ]
        gt_inds = self.assigner.assign_batch(
            candidates, truths, [UNIT_IMAGE] * len(samples), num_layers=len(logits)
        )
        labels, true_corners = torch.full_like(gt_inds, self.no_object), torch.zeros_like(corners)
        matched = gt_inds > 0
        for n, truth in enumerate(truths):
            rows = gt_inds[:, n][matched[:, n]] - 1
            labels[:, n][matched[:, n]] = truth.labels[rows]
            true_corners[:, n][matched[:, n]] = truth.bboxes[rows]

        weights = torch.where(matched, 1.0, self.no_object_weight)
        by_weight = {"avg_factor": reduce_mean(weights[0].sum())}
        by_count = {"avg_factor": reduce_mean(matched[0].sum().float()).clamp(min=1)}
        true_corners = true_corners[matched]
        return {
            "loss_cls": self.loss_cls(
                logits.flatten(0, 2), labels.flatten(), weights.flatten(), **by_weight
            ),
            "loss_bbox": self.loss_bbox(
                boxes[matched], bbox_xyxy_to_cxcywh(true_corners), **by_count
            ),
            "loss_iou": self.loss_iou(corners[matched], true_corners, **by_count),
        }
