"""PointNet++'s set abstraction."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..ops import ball_query, gather_points
from .cpu import set_abstraction as cpu
from .cpu.rule import fused_on_cpu
from .mlp import MLP
from .point_set import PointSet


@fused_on_cpu(pool=cpu.pool)
class SetAbstraction(nn.Module):
    """Samples centres, and gives each the maximum of an MLP over the points in its ball."""

    def __init__(
        self,
        in_channels: int,  # features alone, without xyz
        channels: Sequence[int],
        num_points: int,
        radius: float,
        num_neighbours: int,
    ) -> None:
        super().__init__()
        self.num_points = num_points
        self.radius = radius
        self.num_neighbours = num_neighbours
        self.out_channels = channels[-1]
        self.mlp = MLP([3 + in_channels, *channels])
        for weight in self.mlp.linears.parameters():
            nn.init.kaiming_normal_(weight)

    def forward(self, points: PointSet) -> PointSet:
        picks = points.farthest([self.num_points])  # (B, M)
        centres = gather_points(points.xyz, picks)
        members = ball_query(points.xyz, centres, self.radius, self.num_neighbours)  # (B, M, K)
        features = self.pool(points, centres, members)
        return PointSet(centres, features, points.indices.gather(1, picks), sampled_xyz=centres)

    def pool(self, points: PointSet, centres: Tensor, members: Tensor) -> Tensor:
        """(B, M, out_channels), from (B, M, 3) centres and the (B, M, K) members of their balls."""
        offsets = (gather_points(points.xyz, members) - centres[:, :, None]) / self.radius
        grouped = torch.cat([offsets, gather_points(points.features, members)], dim=-1)
        return self.mlp(grouped).max(dim=2).values

    def extra_repr(self) -> str:
        return f"num_points={self.num_points}, radius={self.radius}, k={self.num_neighbours}"
