"""Transformer layers. Positions are added to queries and keys, never to values.

A mask broadcasts to (B, heads, Q, K), and is True where a query may look.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from .attention import MultiHeadAttention, radius_mask
from .cpu import attention as cpu
from .cpu.rule import fused_on_cpu
from .dropout import Dropout


def _with_position(features: Tensor, position: Tensor | None) -> Tensor:
    return features if position is None else features + position


class FeedForward(nn.Module):
    def __init__(self, channels: int, hidden_channels: int, dropout: float) -> None:
        super().__init__()
        self.hidden = nn.Linear(channels, hidden_channels)
        self.dropout = Dropout(dropout)
        self.out = nn.Linear(hidden_channels, channels)
        nn.init.xavier_uniform_(self.hidden.weight)
        nn.init.xavier_uniform_(self.out.weight)

    def forward(self, features: Tensor) -> Tensor:
        return self.out(self.dropout(functional.relu(self.hidden(features))))


class _SelfAttendingLayer(nn.Module):
    """The two residual steps that encoder and decoder layers share.

    Args:
        post_norm: Normalise each step's sum, as the first Transformer does, and not its input.
    """

    def __init__(
        self,
        channels: int,
        num_heads: int,
        ffn_channels: int,
        dropout: float,
        post_norm: bool = False,
    ) -> None:
        super().__init__()
        self.post_norm = post_norm
        self.self_norm = nn.LayerNorm(channels)
        self.self_attention = MultiHeadAttention(channels, num_heads, dropout)
        self.ffn_norm = nn.LayerNorm(channels)
        self.ffn = FeedForward(channels, ffn_channels, dropout)
        self.dropout = Dropout(dropout)

    def residual(
        self, step: Callable[[Tensor], Tensor], norm: nn.Module, features: Tensor
    ) -> Tensor:
        if self.post_norm:
            return norm(features + self.dropout(step(features)))
        return features + self.dropout(step(norm(features)))

    def attend_to_self(
        self, features: Tensor, position: Tensor | None, mask: Tensor | None
    ) -> Tensor:
        def attend(values: Tensor) -> Tensor:
            placed = _with_position(values, position)
            return self.self_attention(placed, placed, values, mask)

        return self.residual(attend, self.self_norm, features)


@fused_on_cpu(mask_within=cpu.mask_within)
class EncoderLayer(_SelfAttendingLayer):
    def mask_within(self, xyz: Tensor, radius: float) -> Tensor:
        """A mask for this layer, under which (B, M, 3) points attend within `radius`."""
        return radius_mask(xyz, radius)

    def forward(
        self, features: Tensor, mask: Tensor | None = None, position: Tensor | None = None
    ) -> Tensor:
        return self.residual(self.ffn, self.ffn_norm, self.attend_to_self(features, position, mask))


class DecoderLayer(_SelfAttendingLayer):
    def __init__(
        self,
        channels: int,
        num_heads: int,
        ffn_channels: int,
        dropout: float,
        post_norm: bool = False,
    ) -> None:
        super().__init__(channels, num_heads, ffn_channels, dropout, post_norm)
        self.cross_norm = nn.LayerNorm(channels)
        self.cross_attention = MultiHeadAttention(channels, num_heads, dropout)

    def forward(
        self,
        features: Tensor,
        position: Tensor | None,
        keys: Tensor,
        values: Tensor,
        mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        def attend(queries: Tensor) -> Tensor:
            return self.cross_attention(
                _with_position(queries, position), keys, values, memory_mask
            )

        features = self.attend_to_self(features, position, mask)
        features = self.residual(attend, self.cross_norm, features)
        return self.residual(self.ffn, self.ffn_norm, features)


class Decoder(nn.Module):
    """Without `queries`, it is DETR's: they start at zero, and differ only by their positions."""

    def __init__(
        self,
        channels: int,
        num_layers: int,
        num_heads: int,
        ffn_channels: int,
        dropout: float,
        post_norm: bool = False,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            DecoderLayer(channels, num_heads, ffn_channels, dropout, post_norm)
            for _ in range(num_layers)
        )
        self.norm = nn.LayerNorm(channels)

    def forward(
        self,
        query_position: Tensor | None,  # (B, Q, C)
        memory: Tensor,  # (B, M, C)
        memory_position: Tensor | None,  # (B, M, C)
        queries: Tensor | None = None,  # (B, Q, C)
        mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:  # (layers, B, Q, C)
        if queries is None:
            if query_position is None:
                raise ValueError("a decoder needs queries, or their positions")
            queries = torch.zeros_like(query_position)
        keys, outputs = _with_position(memory, memory_position), []
        for layer in self.layers:
            queries = layer(queries, query_position, keys, memory, mask, memory_mask)
            outputs.append(queries)
        return self.norm(torch.stack(outputs))
