"""Multi-head dot-product attention."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..ops import ball_query
from ..ops.attention import attention_with_dropout, attention_within_balls
from ..ops.packing import first_rows
from .fast_paths import is_eager_cpu, is_eager_cpu_float

MAX_BALL = 128  # with fuller balls, dense attention is as fast


class Balls(NamedTuple):
    """A mask that is nearly all False, as each query's keys. It serves inference on a CPU."""

    members: Tensor  # (B * N, K) packed rows, from a ball query


Mask = Tensor | Balls | None


class MultiHeadAttention(nn.Module):
    def __init__(self, channels: int, num_heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        if channels % num_heads:
            raise ValueError(f"{channels} channels do not divide among num_heads={num_heads}")
        self.num_heads = num_heads
        self.dropout = dropout
        self.query, self.key, self.value, self.out = (
            nn.Linear(channels, channels) for _ in range(4)
        )
        for linear in (self.query, self.key, self.value, self.out):
            # PyTorch draws the three input projections as one matrix, which narrows their range.
            nn.init.xavier_uniform_(linear.weight, gain=1 if linear is self.out else math.sqrt(0.5))
            nn.init.zeros_(linear.bias)

    def forward(
        self,
        query: Tensor,  # (B, Q, C)
        key: Tensor,  # (B, K, C)
        value: Tensor,  # (B, K, C)
        mask: Mask = None,  # broadcasts to (B, heads, Q, K); True where a query may look
    ) -> Tensor:
        query, key = self._split_heads(self.query(query)), self._split_heads(self.key(key))
        value = self._split_heads(self.value(value))
        dropout = self.dropout if self.training else 0.0
        if isinstance(mask, Balls):
            attended = attention_within_balls(query, key, value, mask.members)
        elif (
            0 < dropout < 1
            and is_eager_cpu_float(query)
            and (mask is None or mask.dtype == torch.bool)
        ):
            attended = attention_with_dropout(query, key, value, mask, dropout)
        else:
            attended = functional.scaled_dot_product_attention(query, key, value, mask, dropout)
        return self.out(attended.transpose(1, 2).flatten(2))

    def _split_heads(self, features: Tensor) -> Tensor:
        return features.unflatten(-1, (self.num_heads, -1)).transpose(1, 2)


def padding_mask(is_real: Tensor) -> Tensor:
    """(B, 1, 1, K), from which of (B, K) keys are not padding."""
    return is_real[:, None, None]


def causal_mask(length: int, device: torch.device) -> Tensor:
    """(Q, Q), True for each position and those before it."""
    return torch.ones(length, length, dtype=torch.bool, device=device).tril()


def radius_mask(xyz: Tensor, radius: float) -> Tensor:
    """(B, 1, M, M), True for the pairs of (B, M, 3) points that are closer than `radius`."""
    # Differences, not a matrix product: far from the origin that would cancel to noise.
    squared = xyz.new_zeros(*xyz.shape[:2], xyz.shape[1])
    for axis in xyz.detach().permute(2, 0, 1).contiguous():
        squared += torch.sub(axis[:, :, None], axis[:, None, :]).square_()
    return (squared < radius**2)[:, None]


def within_radius(xyz: Tensor, radius: float, training: bool) -> Tensor | Balls:
    """`radius_mask`, or the same as `Balls` where that is faster."""
    if not training and not torch.is_grad_enabled() and is_eager_cpu(xyz):
        members = ball_query(xyz, xyz, radius, MAX_BALL)
        if (members[..., -1] == members[..., 0]).all():  # every ball is padded, so none was cut
            return Balls((members + first_rows(xyz, dims=3)).flatten(0, 1))
    return radius_mask(xyz, radius)
