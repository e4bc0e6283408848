"""Fixed encodings of (..., axes) positions in the unit cube as (..., channels) features."""

import math

import torch
from torch import Tensor, nn


def _pair_count(channels: int) -> int:
    if channels % 2:
        raise ValueError(
            f"sines and cosines come in pairs, so channels must be even, not {channels}"
        )
    return channels // 2


class FourierEncoding(nn.Module):
    """Waves in random directions, drawn once and saved with the weights."""

    frequencies: Tensor

    def __init__(self, channels: int, scale: float = 1.0) -> None:
        super().__init__()
        self.register_buffer("frequencies", torch.randn(3, _pair_count(channels)) * scale)

    def forward(self, unit_xyz: Tensor) -> Tensor:
        # Not a matrix product, which autocast would round to half precision.
        phases = (2 * math.pi * unit_xyz[..., None] * self.frequencies).sum(-2)
        return torch.cat([phases.sin(), phases.cos()], dim=-1)


class SineEncoding(nn.Module):
    """The Transformer's encoding along each axis. Earlier axes take the channels left over."""

    axes: Tensor
    frequencies: Tensor

    def __init__(self, channels: int, temperature: float = 10000.0, num_axes: int = 3) -> None:
        super().__init__()
        pairs = _pair_count(channels)
        counts = [pairs // num_axes + (axis < pairs % num_axes) for axis in range(num_axes)]
        exponents = torch.cat([torch.arange(count) / count for count in counts])
        axes = torch.arange(num_axes).repeat_interleave(torch.tensor(counts))
        self.register_buffer("axes", axes, persistent=False)
        self.register_buffer("frequencies", temperature**-exponents, persistent=False)

    def forward(self, unit_xyz: Tensor) -> Tensor:
        phases = 2 * math.pi * unit_xyz[..., self.axes] * self.frequencies
        return torch.stack([phases.sin(), phases.cos()], dim=-1).flatten(-2)
