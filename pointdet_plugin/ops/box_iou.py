"""Exact IoU and GIoU of boxes that turn about z."""

import math
from typing import Any

import torch
from torch import Tensor

from .boxes import to_frames
from .checks import check_rows
from .cpu import box_iou as cpu
from .library import define_op
from .overlap import overlap_score, separated, shared_volume

_box_overlap = define_op(
    "box_overlap(Tensor a, Tensor b, bool generalized) -> Tensor",
    cpu.box_overlap,
    lambda a, b, generalized: a.new_empty((*a.shape[:2], b.shape[1])),
)


_pair_gradients = define_op(
    "box_pair_gradients(Tensor a, Tensor b, bool generalized, Tensor grad) -> Tensor",
    cpu.pair_gradients,
    lambda a, b, generalized, grad: a.new_empty((2, *a.shape)),
)


class _PairedOverlap(torch.autograd.Function):
    """Scores (N, 8) float64 frames row by row."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, generalized: bool) -> Tensor:
        ctx.save_for_backward(a, b)
        ctx.generalized = generalized
        return _box_overlap(a[:, None], b[:, None], generalized).flatten()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return *_pair_gradients(*ctx.saved_tensors, ctx.generalized, grad), None


def _with_tensors(a: Tensor, b: Tensor, generalized: bool) -> Tensor:
    first, second = to_frames(a)[..., None, :].unbind(-1), to_frames(b)[..., None, :, :].unbind(-1)
    shared = torch.where(separated(first, second), 0, shared_volume(first, second))
    return overlap_score(first, second, shared, generalized)


def _with_kernel(a: Tensor, b: Tensor, generalized: bool) -> Tensor:
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])

    def frames(boxes: Tensor) -> Tensor:
        expanded = to_frames(boxes.double()).expand(*batch, -1, 8)
        return expanded.reshape(math.prod(batch), boxes.shape[-2], 8)

    scores = _box_overlap(frames(a), frames(b), generalized)
    return scores.view(*batch, a.shape[-2], b.shape[-2]).to(a.dtype)


def _score(a: Tensor, b: Tensor, paired: bool, generalized: bool) -> Tensor:
    check_rows("a", a, 7, dims=None)
    check_rows("b", b, 7, dims=None)
    if paired:
        if a.shape != b.shape:
            raise ValueError(
                f"paired boxes need one shape, not {tuple(a.shape)} and {tuple(b.shape)}"
            )
        if a.is_cpu and a.dtype == b.dtype == torch.float32:
            frames = (to_frames(boxes.double()).reshape(-1, 8) for boxes in (a, b))
            return _PairedOverlap.apply(*frames, generalized).view(a.shape[:-1]).float()
        return _score(a[..., None, :], b[..., None, :], False, generalized)[..., 0, 0]
    if a.dim() < 2 or b.dim() < 2:
        raise ValueError("a and b must have shape (..., N, 7), unless they are paired")

    dtype = torch.float64 if torch.float64 in (a.dtype, b.dtype) else torch.float32
    needs_grad = torch.is_grad_enabled() and (a.requires_grad or b.requires_grad)
    compute = _with_kernel if a.is_cpu and not needs_grad else _with_tensors
    return compute(a.to(dtype), b.to(dtype), generalized)


def box_iou_3d(a: Tensor, b: Tensor, paired: bool = False) -> Tensor:
    """IoU of (..., N, 7) with (..., M, 7) boxes as (..., N, M), or row by row if `paired`."""
    return _score(a, b, paired, generalized=False)


def box_giou_3d(a: Tensor, b: Tensor, paired: bool = False) -> Tensor:
    """GIoU, shaped as in `box_iou_3d`.

    The enclosure is the smaller of the two that align with either box. So turning a scene changes
    no score, and boxes of equal yaw get the usual axis-aligned GIoU.
    """
    return _score(a, b, paired, generalized=True)
