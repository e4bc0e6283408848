"""The set loss: match queries to boxes, then score each decoder layer against its own matches."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Literal

import torch
from mmdet.utils import reduce_mean
from mmdet3d.registry import MODELS, TASK_UTILS
from mmdet3d.structures import Det3DDataSample
from mmengine.dist import get_world_size
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional

from ...ops import aligned_hull
from ...ops.transfers import constant
from ...structures import joined_box_tensor
from ..coders import BoxCoder
from ..predictions import BoxPredictions
from .terms import MatchedLoss, SetTargets

PLACEHOLDER_BOX = (0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.0)


class SetCriterion(nn.Module):
    """Gives `loss_<name>` for each entry of `losses` that is not None, as a list by layer.

    Args:
        activation: How the head reads its logits. A softmax's last entry is "no object".
    """

    def __init__(
        self,
        assigner: dict[str, Any],
        losses: dict[str, dict[str, Any] | None],
        bbox_coder: BoxCoder,
        activation: Literal["softmax", "sigmoid"],
    ) -> None:
        super().__init__()
        self.assigner = TASK_UTILS.build(assigner)
        self.terms = nn.ModuleDict(
            {f"loss_{name}": MODELS.build(term) for name, term in losses.items() if term}
        )
        self.bbox_coder = bbox_coder
        self._check_parts(activation)

    def _check_parts(self, activation: str) -> None:
        codes = self.bbox_coder.code_widths
        for part in (*self.terms.values(), *getattr(self.assigner, "match_costs", ())):
            name, wanted = type(part).__name__, getattr(part, "activation", None)
            if wanted in ("softmax", "sigmoid") and wanted != activation:
                raise ValueError(
                    f"{name} reads logits as a {wanted}, but this head's are a {activation}: "
                    "replace it, or remove it"
                )
            if isinstance(part, MatchedLoss) and part.code not in (None, *codes):
                raise ValueError(
                    f"{name} needs the code {part.code!r}, but {type(self.bbox_coder).__name__} "
                    f"gives only {', '.join(codes)}: change bbox_coder, or set that loss to None"
                )

    def forward(
        self, predictions: BoxPredictions, samples: Sequence[Det3DDataSample]
    ) -> dict[str, list[Tensor]]:
        with torch.autocast("cuda" if predictions.logits.is_cuda else "cpu", enabled=False):
            boxes, labels = self._ground_truth([sample.gt_instances_3d for sample in samples])
            counts = [len(sample.gt_instances_3d) for sample in samples]
            by_scene = zip(boxes.split(counts), labels.split(counts), strict=True)
            truths = [InstanceData(bboxes_3d=own, labels=names) for own, names in by_scene]
            gt_inds = self._match(predictions, truths, samples)
            targets = self._targets(predictions, boxes, labels, counts, gt_inds)
            return {name: list(term(predictions, targets)) for name, term in self.terms.items()}

    def _ground_truth(self, scenes: list[InstanceData]) -> tuple[Tensor, Tensor]:
        """The whole batch's boxes and labels."""
        boxes = joined_box_tensor([scene.bboxes_3d for scene in scenes]).float()
        labels = torch.cat([scene.labels_3d for scene in scenes]).long()
        return boxes if self.bbox_coder.oriented else aligned_hull(boxes), labels

    def _match(
        self,
        predictions: BoxPredictions,
        truths: list[InstanceData],
        samples: Sequence[Det3DDataSample],
    ) -> Tensor:
        logits = predictions.logits
        fields = {"scores": logits, "bboxes_3d": predictions.boxes, "priors": predictions.priors}
        by_scene = {
            name: values.detach().transpose(0, 1).flatten(1, 2) for name, values in fields.items()
        }
        candidates = [
            InstanceData(**{name: values[scene] for name, values in by_scene.items()})
            for scene in range(len(truths))
        ]
        metas = [
            sample.metainfo | {"scene_extent": extent, "oriented": self.bbox_coder.oriented}
            for sample, extent in zip(samples, predictions.bounds.extent[:, 0], strict=True)
        ]
        if hasattr(self.assigner, "assign_batch"):
            return self.assigner.assign_batch(candidates, truths, metas, num_layers=len(logits))
        num_queries = logits.shape[2]
        gt_inds = [
            self.assigner.assign(scene[first : first + num_queries], truth, img_meta=meta).gt_inds
            for first in range(0, len(candidates[0]), num_queries)
            for scene, truth, meta in zip(candidates, truths, metas, strict=True)
        ]
        return torch.stack(gt_inds).view(logits.shape[:3])

    def _targets(
        self,
        predictions: BoxPredictions,
        boxes: Tensor,
        labels: Tensor,
        counts: list[int],
        gt_inds: Tensor,
    ) -> SetTargets:
        # Row 0 is a placeholder for unmatched queries, so a batch with no boxes needs no branch.
        placeholder = constant([PLACEHOLDER_BOX], predictions.boxes)
        all_boxes = torch.cat([placeholder, boxes])
        all_labels = functional.pad(labels, (1, 0))
        *boxes_before, box_count = accumulate(counts, initial=0)
        matched = gt_inds > 0
        rows = (gt_inds + constant(boxes_before, gt_inds)[:, None]) * matched
        boxes = all_boxes[rows]
        return SetTargets(
            matched=matched,
            labels=all_labels[rows],
            boxes=boxes,
            codes=self.bbox_coder.encode(boxes, predictions.reference),
            box_count=reduce_mean(boxes.new_full((), box_count)).clamp(min=1 / get_world_size()),
            oriented=self.bbox_coder.oriented,
        )
