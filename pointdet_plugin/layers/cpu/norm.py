"""BatchNorm fused with its ReLU in training, and folded into a linear layer at inference."""

from typing import Any

import torch
from torch import Tensor, nn

from ...ops.batch_norm import batch_norm_relu, row_moments
from ..renorm import BatchRenorm
from .rule import is_enabled, is_plain


def norm_relu(norm: Any, rows: Tensor, counts: Tensor | None = None) -> Tensor | None:
    """`counts` says how many equal rows each one stands for.

    It serves under torch.compile too, where PyTorch's own CPU kernel would err in the third digit.
    """
    if not (is_enabled(rows) and is_plain(norm, nn.BatchNorm1d)):
        return None
    if not norm.training or rows.dtype != torch.float32 or (len(rows) < 2 and counts is None):
        return norm(rows).relu_()
    counts = rows.new_ones(len(rows)) if counts is None else counts
    mean, variance = moments = row_moments(rows, counts)
    if isinstance(norm, BatchRenorm):
        weight, bias = norm.corrected_affine(mean, variance)
    else:
        weight, bias, total = norm.weight, norm.bias, counts.sum()
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * (total / (total - 1)), norm.momentum)
        norm.num_batches_tracked += 1
    return batch_norm_relu(rows, counts, moments, weight, bias, norm.eps)


def normed(norm: Any, features: Tensor, counts: Tensor | None = None) -> Tensor:
    """`norm_relu` on (..., C) features, within a layer that the rule has passed."""
    rows: Any = norm_relu(norm, features.flatten(0, -2), counts)
    return rows.view(features.shape)


def as_affine(norm: Any) -> tuple[Tensor, Tensor]:
    """The scale and shift that BatchNorm amounts to in eval mode."""
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias - norm.running_mean * scale


def folded(mlp: Any) -> list[tuple[Tensor, Tensor]]:
    """Each hidden layer's weight and bias, with its eval-mode BatchNorm folded in."""
    layers = []
    for linear, norm in zip(mlp.linears, mlp.norms, strict=True):
        scale, shift = as_affine(norm)
        bias = shift if linear.bias is None else torch.addcmul(shift, linear.bias, scale)
        layers.append((linear.weight * scale[:, None], bias))
    return layers
