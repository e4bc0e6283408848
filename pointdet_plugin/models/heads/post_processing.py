"""From one scene's queries to its detections."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from mmdet3d.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor

from ...ops import aligned_hull, box_iou_3d, count_points_in_boxes, nms_3d
from ...structures import depth_boxes
from ..coders.relative_coder import decode_relative, encode_relative


class ScenePredictions(NamedTuple):
    """One scene's points, and what the last decoder layer predicts in it."""

    xyz: Tensor  # (N, 3)
    boxes: Tensor  # (Q, 7)
    scores: Tensor  # (Q, classes) probabilities
    objectness: Tensor  # (Q,) 3DETR's probability of any class, or PointDet's best score
    oriented: bool  # if not, every yaw is 0


class PostProcessor(Protocol):
    def __call__(self, scene: ScenePredictions) -> tuple[Tensor, Tensor, Tensor]:
        """Each detection's box, score and label, best first."""


def detect_in_batch(
    post_processing: PostProcessor,
    points: Sequence[Tensor],  # (N, 3 + F) for each scene
    boxes: Tensor,  # (B, Q, 7)
    scores: Tensor,  # (B, Q, classes)
    objectness: Tensor,  # (B, Q)
    oriented: bool,
) -> list[InstanceData]:
    """Each scene's detections, in MMDetection3D's form."""
    results = []
    for scene, *predicted in zip(points, boxes, scores, objectness, strict=True):
        found = post_processing(ScenePredictions._make([scene[:, :3], *predicted, oriented]))
        results.append(
            InstanceData(
                bboxes_3d=depth_boxes(found[0], oriented), scores_3d=found[1], labels_3d=found[2]
            )
        )
    return results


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

    def __call__(self, scene: ScenePredictions) -> tuple[Tensor, Tensor, Tensor]:
        xyz, boxes, probabilities, objectness, _ = scene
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
        return boxes[queries[order]], scores, labels[order]


@TASK_UTILS.register_module()
class VotingNMS:
    """NMS on each class's scores, in which each kept box becomes the mean of those around it.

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

    def __call__(self, scene: ScenePredictions) -> tuple[Tensor, Tensor, Tensor]:
        _, boxes, scores, _, oriented = scene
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
            for name, code in encode_relative(boxes[voters], winners[owners], oriented).items()
        }
        return decode_relative(means, winners, oriented), scores[queries, labels], labels
