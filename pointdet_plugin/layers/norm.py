"""Normalisation followed by ReLU, on channel-last features."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..ops.batch_norm import batch_norm_relu


def norm_relu(norm: nn.Module, features: Tensor) -> Tensor:
    """`relu(norm(features))` for (..., C) features. BatchNorm pools all leading dimensions."""
    rows = features.flatten(0, -2)
    if _trains_on_cpu(norm, rows):
        return _batch_norm_relu(norm, rows).view(features.shape)
    return functional.relu(norm(rows), inplace=not isinstance(norm, nn.Identity)).view(
        features.shape
    )


def _trains_on_cpu(norm: nn.Module, rows: Tensor) -> bool:
    plain = type(norm) is nn.BatchNorm1d and norm.affine and norm.track_running_stats
    fits = rows.is_cpu and rows.dtype == torch.float32 and rows.shape[0] > 1
    return bool(plain and fits and norm.training and norm.momentum is not None)


def _batch_norm_relu(norm: Any, rows: Tensor) -> Tensor:
    out, mean, variance = batch_norm_relu(rows, norm.weight, norm.bias, norm.eps)
    norm.running_mean.lerp_(mean, norm.momentum)
    norm.running_var.lerp_(variance * (rows.shape[0] / (rows.shape[0] - 1)), norm.momentum)
    norm.num_batches_tracked += 1
    return out
