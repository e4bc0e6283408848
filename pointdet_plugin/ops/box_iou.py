"""Exact IoU and GIoU of boxes that turn about z."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .boxes import to_frames
from .checks import check_rows
from .cpu import box_iou as cpu
from .library import define_op
from .overlap import aligned_score, overlap_score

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


def _with_tensors(a: Tensor, b: Tensor, generalized: bool, oriented: bool) -> Tensor:
    """Score boxes that broadcast."""
    if not oriented:
        return aligned_score(a, b, generalized)
    return overlap_score(to_frames(a).unbind(-1), to_frames(b).unbind(-1), generalized)


def _with_kernel(a: Tensor, b: Tensor, generalized: bool) -> Tensor:
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])

    def frames(boxes: Tensor) -> Tensor:
        expanded = to_frames(boxes.double()).expand(*batch, -1, 8)
        return expanded.reshape(math.prod(batch), boxes.shape[-2], 8)

    scores = _box_overlap(frames(a), frames(b), generalized)
    return scores.view(*batch, a.shape[-2], b.shape[-2]).to(a.dtype)


def _score(a: Tensor, b: Tensor, paired: bool, oriented: bool, generalized: bool) -> Tensor:
    check_rows("a", a, 7, dims=None)
    check_rows("b", b, 7, dims=None)
    if paired and a.shape != b.shape:
        raise ValueError(f"paired boxes need one shape, not {tuple(a.shape)} and {tuple(b.shape)}")
    if not paired and min(a.dim(), b.dim()) < 2:
        raise ValueError("a and b must have shape (..., N, 7), unless they are paired")

    dtype = torch.float64 if torch.float64 in (a.dtype, b.dtype) else torch.float32
    a, b = a.to(dtype), b.to(dtype)
    needs_grad = torch.is_grad_enabled() and (a.requires_grad or b.requires_grad)
    if not a.is_cpu or (needs_grad and not (paired and dtype == torch.float32)):
        a, b = (a, b) if paired else (a[..., None, :], b[..., None, :, :])
        return _with_tensors(a, b, generalized, oriented)
    if not oriented:
        a, b = (functional.pad(boxes[..., :6], (0, 1)) for boxes in (a, b))
    if paired:
        frames = (to_frames(boxes.double()).reshape(-1, 8) for boxes in (a, b))
        return _PairedOverlap.apply(*frames, generalized).view(a.shape[:-1]).to(dtype)
    return _with_kernel(a, b, generalized)


def box_iou_3d(a: Tensor, b: Tensor, paired: bool = False, oriented: bool = True) -> Tensor:
    """IoU of (..., N, 7) with (..., M, 7) boxes as (..., N, M), or row by row if `paired`.

    Unless they are `oriented`, their yaws are taken to be 0, which saves a GPU most of the work.
    """
    return _score(a, b, paired, oriented, generalized=False)


def box_giou_3d(a: Tensor, b: Tensor, paired: bool = False, oriented: bool = True) -> Tensor:
    """GIoU, with the arguments of `box_iou_3d`.

    The enclosure is the smaller of the two that align with either box. So turning a scene changes
    no score, and boxes of equal yaw get the usual axis-aligned GIoU.
    """
    return _score(a, b, paired, oriented, generalized=True)
