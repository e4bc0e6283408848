"""Multi-head dot-product attention."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .cpu import attention as cpu
from .cpu.rule import fused_on_cpu


@fused_on_cpu(attend=cpu.attend)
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
        mask: Tensor | None = None,  # broadcasts to (B, heads, Q, K); True where a query may look
    ) -> Tensor:
        query, key = self._split_heads(self.query(query)), self._split_heads(self.key(key))
        attended = self.attend(query, key, self._split_heads(self.value(value)), mask)
        return self.out(attended.transpose(1, 2).flatten(2))

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        """On (B, heads, N, C / heads) projections."""
        dropout = self.dropout if self.training else 0.0
        return functional.scaled_dot_product_attention(query, key, value, mask, dropout)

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
