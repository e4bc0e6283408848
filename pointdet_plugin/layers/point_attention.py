"""Point Transformer's attention over each point's nearest neighbours, on packed points."""

import math
from typing import Any

from torch import Tensor, nn

from ..ops import gather_points
from .cpu import point_attention as cpu
from .cpu.rule import fused_on_cpu
from .mlp import MLP
from .neighbourhood import Neighbourhood
from .norm import norm_relu
from .recompute import recomputed_if_large

MODES = ("vector", "scalar")
POSITION_USES = ("both", "weights", "values", "neither")


@fused_on_cpu(forward=cpu.attend)
class PointAttention(nn.Module):
    """A weighted sum of the neighbours' values.

    Args:
        mode: "vector" gives weights for each channel, from an MLP on key minus query.
            "scalar" gives one weight for each neighbour, from their dot product.
        share: How many channels share each vector weight; 1 for none.
        position: Where the encoded displacement is added: to the keys, and so the "weights",
            to the "values", to "both" or to "neither".
    """

    def __init__(
        self, channels: int, mode: str = "vector", share: int = 8, position: str = "both"
    ) -> None:
        super().__init__()
        if mode not in MODES:
            raise ValueError(f"mode must be one of {MODES}, not {mode!r}")
        if position not in POSITION_USES:
            raise ValueError(f"position must be one of {POSITION_USES}, not {position!r}")
        self.mode = mode
        self.position_in_weights = position in ("both", "weights")
        self.position_in_values = position in ("both", "values")
        self.query, self.key, self.value = (nn.Linear(channels, channels) for _ in range(3))
        if position != "neither":
            self.position = MLP([3, 3], out_channels=channels, bias=True)
        if mode == "vector":
            if channels % share:
                raise ValueError(f"{channels} channels do not divide into groups of share={share}")
            self.relation_norm = nn.BatchNorm1d(channels)
            self.weighting = MLP([channels, channels // share], channels // share, bias=True)

    @recomputed_if_large
    def forward(self, features: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        """(N, C) features in and out."""
        query = self.query(features)[:, None]
        keys = gather_points(self.key(features), neighbourhood.indices)  # (N, K, C)
        values = gather_points(self.value(features), neighbourhood.indices)
        if self.position_in_weights or self.position_in_values:
            position = self.position(neighbourhood.displacements)
            keys = keys + position if self.position_in_weights else keys
            values = values + position if self.position_in_values else values

        if self.mode == "vector":
            logits = self.weighting(norm_relu(self.relation_norm, keys - query))
        else:
            logits = (keys * query).sum(-1, keepdim=True) / math.sqrt(keys.shape[-1])
        weights = logits.softmax(dim=1)  # (N, K, W); channel c takes weight c % W
        grouped = values.unflatten(-1, (-1, weights.shape[-1]))
        return (grouped * weights[:, :, None]).sum(1).flatten(1)


class PointAttentionBlock(nn.Module):
    """`PointAttention` between two pointwise layers, around a residual connection."""

    def __init__(self, channels: int, **attention: Any) -> None:
        super().__init__()
        self.before = MLP([channels, channels])
        self.attention = PointAttention(channels, **attention)
        self.attention_norm = nn.BatchNorm1d(channels)
        self.after = nn.Linear(channels, channels, bias=False)
        self.after_norm = nn.BatchNorm1d(channels)

    def forward(self, features: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        attended = self.attention(self.before(features), neighbourhood)
        change = self.after_norm(self.after(norm_relu(self.attention_norm, attended)))
        return (features + change).relu_()
