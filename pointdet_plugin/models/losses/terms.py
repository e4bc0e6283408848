"""The terms of the set loss. Each takes predictions and targets, and gives one value a layer."""

from typing import NamedTuple

import torch
from mmdet.utils import reduce_mean
from mmdet3d.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional

from ...ops import box_giou_3d, box_iou_3d
from ..coders import BoxCodes
from ..predictions import BoxPredictions


class SetTargets(NamedTuple):
    """What each query should have predicted. An unmatched query has a placeholder box and label."""

    matched: Tensor  # (L, B, Q) bool
    labels: Tensor  # (L, B, Q)
    boxes: Tensor  # (L, B, Q, 7)
    codes: BoxCodes
    box_count: Tensor  # boxes in the batch, at least 1 in all, averaged over processes
    oriented: bool = True  # if not, every yaw is 0


@MODELS.register_module()
class SetClassLoss(nn.Module):
    """Cross-entropy over all queries, as a mean in which "no object" counts for less."""

    activation = "softmax"

    def __init__(self, no_object_weight: float, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.no_object_weight = no_object_weight
        self.loss_weight = loss_weight

    def forward(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        labels = torch.where(targets.matched, targets.labels, predictions.logits.shape[-1] - 1)
        log_p = predictions.logits.log_softmax(-1).gather(-1, labels[..., None])[..., 0]
        weights = torch.where(targets.matched, 1.0, self.no_object_weight)
        total_weight = reduce_mean(weights.sum((1, 2))).clamp(min=1e-12)
        return -self.loss_weight * (log_p * weights).sum((1, 2)) / total_weight


@MODELS.register_module()
class SetQualityLoss(nn.Module):
    """Quality focal loss on one sigmoid a class, summed and divided by the number of boxes.

    A matched query aims its class's score at its IoU, so that better boxes rank higher. An IoU
    of 0 still aims at `min_target`, or nothing would be found until it was already well placed.
    """

    activation = "sigmoid"

    def __init__(self, min_target: float = 0.3, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.min_target = min_target
        self.loss_weight = loss_weight

    def forward(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        logits = predictions.logits
        iou = box_iou_3d(
            predictions.boxes.detach(), targets.boxes, paired=True, oriented=targets.oriented
        )
        quality = (self.min_target + (1 - self.min_target) * iou) * targets.matched
        wanted = torch.zeros_like(logits).scatter_(
            -1, targets.labels[..., None], quality[..., None]
        )
        errors = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        focused = errors * (logits.sigmoid() - wanted).square()
        return self.loss_weight * focused.sum((1, 2, 3)) / targets.box_count


class MatchedLoss(nn.Module):
    """An error summed over the matched queries and divided by the number of boxes."""

    code: str | None = None  # the term of the box coder's that it reads, if any

    def __init__(self, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def errors(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        """(L, B, Q) errors, for matched and unmatched queries alike."""
        raise NotImplementedError

    def forward(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        errors = self.errors(predictions, targets) * targets.matched
        return self.loss_weight * errors.sum((1, 2)) / targets.box_count


@MODELS.register_module()
class SetL1Loss(MatchedLoss):
    """L1 distance in one of the box coder's terms, such as `center` or `size`."""

    code: str

    def __init__(self, code: str, loss_weight: float = 1.0) -> None:
        super().__init__(loss_weight)
        self.code = code

    def errors(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        return (predictions.codes[self.code] - targets.codes[self.code]).abs().sum(-1)


@MODELS.register_module()
class SetGIoULoss(MatchedLoss):
    def errors(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        return 1 - box_giou_3d(
            predictions.boxes, targets.boxes, paired=True, oriented=targets.oriented
        )


@MODELS.register_module()
class SetYawBinLoss(MatchedLoss):
    """Cross-entropy over the yaw bins."""

    code = "yaw_bin"

    def errors(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        return -(predictions.codes["yaw_bin"].log_softmax(-1) * targets.codes["yaw_bin"]).sum(-1)


@MODELS.register_module()
class SetYawResidualLoss(MatchedLoss):
    """Huber loss on the residual of the true bin."""

    code = "yaw_residual"

    def errors(self, predictions: BoxPredictions, targets: SetTargets) -> Tensor:
        predicted, true = predictions.codes["yaw_residual"], targets.codes["yaw_residual"]
        errors = functional.huber_loss(predicted, true, reduction="none")
        return (errors * targets.codes["yaw_bin"]).sum(-1)
