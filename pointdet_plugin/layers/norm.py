"""Normalisation followed by ReLU, on channel-last features."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..ops.batch_norm import batch_norm_relu, row_moments
from .renorm import BatchRenorm


def norm_relu(norm: nn.Module, features: Tensor, counts: Tensor | None = None) -> Tensor:
    """`relu(norm(features))` for (..., C) features. BatchNorm pools all leading dimensions.

    `counts` says how many equal rows each one stands for. It needs `has_cpu_kernel`.
    """
    rows = features.flatten(0, -2)
    if norm.training and has_cpu_kernel(norm, rows) and rows.shape[0] > 1:
        counts = rows.new_ones(rows.shape[0]) if counts is None else counts
        return _batch_norm_relu(norm, rows, counts).view(features.shape)
    in_place = not isinstance(norm, nn.Identity)
    return functional.relu(norm(rows), inplace=in_place).view(features.shape)


def has_cpu_kernel(norm: Any, features: Tensor) -> bool:
    """Whether this is BatchNorm or BatchRenorm on float32 CPU features, which our kernels serve."""
    plain = type(norm) in (nn.BatchNorm1d, BatchRenorm) and norm.affine and norm.track_running_stats
    return (
        plain and norm.momentum is not None and features.is_cpu and features.dtype == torch.float32
    )


def as_affine(norm: Any) -> tuple[Tensor, Tensor]:
    """The scale and shift that BatchNorm amounts to in eval mode."""
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias - norm.running_mean * scale


def fold(linear: nn.Linear, norm: Any) -> tuple[Tensor, Tensor]:
    """The weight and bias that do the work of both in eval mode."""
    scale, shift = as_affine(norm)
    bias = shift if linear.bias is None else torch.addcmul(shift, linear.bias, scale)
    return linear.weight * scale[:, None], bias


def _batch_norm_relu(norm: Any, rows: Tensor, counts: Tensor) -> Tensor:
    mean, variance = moments = row_moments(rows, counts)
    if isinstance(norm, BatchRenorm):
        weight, bias = norm.corrected_affine(mean, variance)
    else:
        weight, bias, total = norm.weight, norm.bias, counts.sum()
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * (total / (total - 1)), norm.momentum)
        norm.num_batches_tracked += 1
    return batch_norm_relu(rows, counts, moments, weight, bias, norm.eps)
