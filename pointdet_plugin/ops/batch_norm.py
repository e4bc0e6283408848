"""Training-mode BatchNorm and ReLU in one step, for the CPU.

PyTorch's CPU kernel adds channel-last rows one by one in float32. Over the million rows of a set
abstraction, that puts errors in the third digit.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .cpu import batch_norm as cpu
from .library import define_op


def _two_rows(rows: Tensor, *_: Tensor) -> Tensor:
    return rows.new_empty((2, rows.shape[1]))


def _same_shape(rows: Tensor, *_: Tensor) -> Tensor:
    return rows.new_empty(rows.shape)


_GRADIENT = "Tensor rows, Tensor grad, Tensor affine"
_moments = define_op("row_moments(Tensor rows, Tensor counts) -> Tensor", cpu.moments, _two_rows)
_forward = define_op("norm_relu(Tensor rows, Tensor affine) -> Tensor", cpu.forward, _same_shape)
_sums = define_op(f"norm_relu_sums({_GRADIENT}) -> Tensor", cpu.gradient_sums, _two_rows)
_backward = define_op(
    f"norm_relu_backward({_GRADIENT}, Tensor counts, Tensor trend) -> Tensor",
    cpu.backward,
    _same_shape,
)


class _BatchNormReLU(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        rows: Tensor,
        weight: Tensor,
        bias: Tensor,
        mean: Tensor,
        inverse_std: Tensor,
        counts: Tensor,
    ) -> Tensor:
        affine = torch.stack([mean, weight * inverse_std, bias])
        ctx.save_for_backward(rows, affine, inverse_std, counts)
        return _forward(rows, affine)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, affine, inverse_std, counts = ctx.saved_tensors
        grad = grad.contiguous()
        sums, products = _sums(rows, grad, affine)
        trend = torch.stack([sums, products * inverse_std**2]) / counts.sum()
        grad_rows = _backward(rows, grad, affine, counts, trend)
        return grad_rows, products * inverse_std, sums, None, None, None


def row_moments(rows: Tensor, counts: Tensor | None = None) -> Sequence[Tensor]:
    """The mean and variance of (N, C) rows. On a CPU in float32, each may count several times."""
    if counts is None and not (rows.is_cpu and rows.dtype == torch.float32):
        return torch.var_mean(rows.detach(), 0, correction=0)[::-1]
    return _moments(rows.detach(), rows.new_ones(len(rows)) if counts is None else counts).unbind()


def batch_norm_relu(
    rows: Tensor,
    counts: Tensor,
    moments: Sequence[Tensor],
    weight: Tensor,
    bias: Tensor,
    eps: float,
) -> Tensor:
    """Normalise rows by their own `row_moments`."""
    mean, variance = moments
    return _BatchNormReLU.apply(rows, weight, bias, mean, (variance + eps).rsqrt(), counts)
