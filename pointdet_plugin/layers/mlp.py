"""The pointwise multilayer perceptron."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from .dropout import Dropout
from .norm import norm_relu


class MLP(nn.Module):
    """Linear, BatchNorm, ReLU and dropout for each width after the first, on (..., C) features.

    BatchNorm pools all leading dimensions. `out_channels` adds a last, bare linear layer.
    """

    def __init__(
        self,
        channels: Sequence[int],
        out_channels: int | None = None,
        norm: bool = True,
        dropout: float = 0.0,
        bias: bool = False,  # even before BatchNorm, which cancels it
    ) -> None:
        super().__init__()
        self.linears: Any = nn.ModuleList(
            nn.Linear(*pair, bias=bias or not norm) for pair in pairwise(channels)
        )
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(width) if norm else nn.Identity() for width in channels[1:]
        )
        self.dropout = Dropout(dropout)
        self.out = nn.Identity() if out_channels is None else nn.Linear(channels[-1], out_channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.out(self.hidden(features))

    def hidden(self, features: Tensor) -> Tensor:
        """What `out` is given."""
        for linear, norm in zip(self.linears, self.norms, strict=True):
            features = self.dropout(norm_relu(norm, linear(features)))
        return features
