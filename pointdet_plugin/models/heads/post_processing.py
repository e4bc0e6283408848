"""From one scene's queries to its detections."""

import torch
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from ...ops import aligned_hull, count_points_in_boxes, nms_3d


@TASK_UTILS.register_module()
class ObjectnessNMS:
    """VoteNet's post-processing, which is part of 3DETR's published scores.

    Args:
        min_points: Boxes that hold fewer points are dropped, unless that would drop them all.
        nms_thr: The IoU of axis-aligned hulls above which a box suppresses one of its class.
        score_thr: The objectness that a box must exceed.
        per_class_proposal: Emit each kept box once for every class, not only for its best.
    """

    def __init__(
        self,
        min_points: int = 5,
        nms_thr: float = 0.25,
        score_thr: float = 0.05,
        per_class_proposal: bool = True,
    ) -> None:
        self.min_points = min_points
        self.nms_thr = nms_thr
        self.score_thr = score_thr
        self.per_class_proposal = per_class_proposal

    def __call__(
        self,
        xyz: Tensor,  # (N, 3)
        boxes: Tensor,  # (Q, 7)
        logits: Tensor,  # (Q, classes + 1)
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each detection's query, score and label, best first."""
        probabilities = logits.softmax(-1)
        objectness, probabilities = 1 - probabilities[:, -1], probabilities[:, :-1]
        best_labels = probabilities.argmax(-1)

        filled = count_points_in_boxes(xyz, boxes) >= self.min_points
        kept = filled.nonzero()[:, 0] if filled.any() else objectness.argmax()[None]
        kept = kept[
            nms_3d(aligned_hull(boxes[kept]), objectness[kept], self.nms_thr, best_labels[kept])
        ]
        kept = kept[objectness[kept] > self.score_thr]

        if self.per_class_proposal:
            all_labels = torch.arange(probabilities.shape[1], device=kept.device)
            queries, labels = torch.cartesian_prod(kept, all_labels).unbind(1)
        else:
            queries, labels = kept, best_labels[kept]
        scores = probabilities[queries, labels] * objectness[queries]
        scores, order = scores.sort(descending=True, stable=True)
        return queries[order], scores, labels[order]
