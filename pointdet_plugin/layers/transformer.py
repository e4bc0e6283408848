"""Pre-norm transformer layers. Positions are added to queries and keys, never to values."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .attention import MultiHeadAttention


class FeedForward(nn.Module):
    def __init__(self, channels: int, hidden_channels: int, dropout: float) -> None:
        super().__init__()
        self.hidden = nn.Linear(channels, hidden_channels)
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(hidden_channels, channels)
        nn.init.xavier_uniform_(self.hidden.weight)
        nn.init.xavier_uniform_(self.out.weight)

    def forward(self, features: Tensor) -> Tensor:
        return self.out(self.dropout(functional.relu(self.hidden(features))))


class _SelfAttendingLayer(nn.Module):
    """The two residual steps that encoder and decoder layers share."""

    def __init__(self, channels: int, num_heads: int, ffn_channels: int, dropout: float) -> None:
        super().__init__()
        self.self_norm = nn.LayerNorm(channels)
        self.self_attention = MultiHeadAttention(channels, num_heads, dropout)
        self.ffn_norm = nn.LayerNorm(channels)
        self.ffn = FeedForward(channels, ffn_channels, dropout)
        self.dropout = nn.Dropout(dropout)

    def attend_to_self(
        self, features: Tensor, position: Tensor | None = None, mask: Tensor | None = None
    ) -> Tensor:
        normed = self.self_norm(features)
        placed = normed if position is None else normed + position
        return features + self.dropout(self.self_attention(placed, placed, normed, mask))

    def feed_forward(self, features: Tensor) -> Tensor:
        return features + self.dropout(self.ffn(self.ffn_norm(features)))


class EncoderLayer(_SelfAttendingLayer):
    def forward(self, features: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.feed_forward(self.attend_to_self(features, mask=mask))


class DecoderLayer(_SelfAttendingLayer):
    def __init__(self, channels: int, num_heads: int, ffn_channels: int, dropout: float) -> None:
        super().__init__(channels, num_heads, ffn_channels, dropout)
        self.cross_norm = nn.LayerNorm(channels)
        self.cross_attention = MultiHeadAttention(channels, num_heads, dropout)

    def forward(self, features: Tensor, position: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        features = self.attend_to_self(features, position)
        attended = self.cross_attention(self.cross_norm(features) + position, keys, values)
        return self.feed_forward(features + self.dropout(attended))


class Decoder(nn.Module):
    """DETR's decoder: queries start at zero, and differ only by their positions."""

    def __init__(
        self, channels: int, num_layers: int, num_heads: int, ffn_channels: int, dropout: float
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            DecoderLayer(channels, num_heads, ffn_channels, dropout) for _ in range(num_layers)
        )
        self.norm = nn.LayerNorm(channels)

    def forward(
        self,
        query_position: Tensor,  # (B, Q, C)
        memory: Tensor,  # (B, M, C)
        memory_position: Tensor,  # (B, M, C)
    ) -> Tensor:  # (layers, B, Q, C)
        keys = memory + memory_position
        features = torch.zeros_like(query_position)
        outputs = []
        for layer in self.layers:
            features = layer(features, query_position, keys, memory)
            outputs.append(features)
        return self.norm(torch.stack(outputs))
