"""Normalisation followed by ReLU, on channel-last features."""

from torch import Tensor, nn

from .cpu import norm as cpu


def norm_relu(norm: nn.Module, features: Tensor) -> Tensor:
    """On (..., C) features. BatchNorm pools all leading dimensions."""
    rows = features.flatten(0, -2)
    fused = cpu.norm_relu(norm, rows)
    return (norm(rows).relu() if fused is None else fused).view(features.shape)
