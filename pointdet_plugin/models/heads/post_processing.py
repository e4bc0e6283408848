"""From one scene's queries to its detections."""

import torch
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from ...ops import aligned_hull, box_iou_3d, count_points_in_boxes, nms_3d
from ..coders import RelativeBoxCoder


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


@TASK_UTILS.register_module()
class VotingNMS:
    """NMS for one sigmoid a class, in which each kept box becomes the mean of those around it.

    Args:
        nms_thr: The IoU above which a box suppresses one of its class.
        score_thr: The score that a box must exceed.
        vote_thr: The IoU above which a box of the same class has a vote. 1 turns voting off.
    """

    def __init__(
        self, nms_thr: float = 0.25, score_thr: float = 0.02, vote_thr: float = 0.3
    ) -> None:
        self.nms_thr = nms_thr
        self.score_thr = score_thr
        self.vote_thr = vote_thr

    def __call__(
        self,
        boxes: Tensor,  # (Q, 7)
        logits: Tensor,  # (Q, classes)
        coder: RelativeBoxCoder,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each detection's box, score and label, best first."""
        scores = logits.sigmoid()
        queries, labels = (scores > self.score_thr).nonzero().unbind(1)
        kept = nms_3d(boxes[queries], scores[queries, labels], self.nms_thr, labels)
        queries, labels = queries[kept], labels[kept]

        winners = boxes[queries]
        iou = box_iou_3d(winners, boxes)
        owners, voters = (iou > self.vote_thr).nonzero().unbind(1)
        votes = (iou[owners, voters] * scores[voters, labels[owners]] ** 2)[:, None]
        totals = votes.new_zeros(len(winners), 1).index_add_(0, owners, votes).clamp(min=1e-12)
        # Codes can be averaged, where yaws a quarter turn apart could not.
        means = {
            name: code.new_zeros(len(winners), code.shape[1]).index_add_(0, owners, code * votes)
            / totals
            for name, code in coder.encode(boxes[voters], winners[owners]).items()
        }
        return coder.decode(means, winners), scores[queries, labels], labels
