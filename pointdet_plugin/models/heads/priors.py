"""The boxes that predictions start from."""

import torch
from torch import Tensor, nn


class CubePriors(nn.Module):
    """Gives (..., 7) cubes of one size, with yaw 0, centred on (..., 3) points."""

    size_and_yaw: Tensor

    def __init__(self, size: float) -> None:
        super().__init__()
        size_and_yaw = torch.tensor([size, size, size, 0.0])
        self.register_buffer("size_and_yaw", size_and_yaw, persistent=False)

    def forward(self, xyz: Tensor) -> Tensor:
        return torch.cat([xyz, self.size_and_yaw.expand(*xyz.shape[:-1], 4)], dim=-1)
