"""PointNet++'s set abstraction."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..ops import ball_query, gather_points
from ..ops.packing import first_rows
from ..ops.point_attention import place_relu
from ..ops.pooling import segment_max
from .fast_paths import infers_on_cpu, is_inference, runs_eagerly_on_cpu
from .mlp import MLP
from .point_set import PointSet
from .pooling import pool_folded

WIDE = 16  # features; with fewer, the first layer costs next to nothing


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
        if runs_eagerly_on_cpu(self.mlp, points.features) or infers_on_cpu(self.mlp, points.xyz):
            features = self._pool_distinct(points, centres, members).unflatten(0, picks.shape)
        else:
            grouped = self._group(points.xyz, points.features, centres[:, :, None], members)
            features = self.mlp(grouped).max(dim=2).values
        return PointSet(centres, features, points.indices.gather(1, picks), sampled_xyz=centres)

    def _group(self, xyz: Tensor, features: Tensor, centres: Tensor, members: Tensor) -> Tensor:
        offsets = (gather_points(xyz, members) - centres) / self.radius
        return torch.cat([offsets, gather_points(features, members)], dim=-1)

    def _pool_distinct(self, points: PointSet, centres: Tensor, members: Tensor) -> Tensor:
        """The same result as (B * M, C), without running the MLP on the padding's repeats."""
        members = (members + first_rows(points.xyz, dims=3)).flatten(0, 1)
        distinct = members != members[:, :1]
        distinct[:, 0] = True
        sizes = distinct.sum(1)
        own_centres, rows = centres.flatten(0, 1).repeat_interleave(sizes, dim=0), members[distinct]
        xyz, features = points.xyz.flatten(0, 1), points.features.flatten(0, 1)
        if not is_inference(self.mlp):
            counts = xyz.new_ones(len(rows))
            counts[sizes.cumsum(0) - sizes] += (
                self.num_neighbours - sizes
            )  # BatchNorm counts repeats
            return segment_max(
                self.mlp(self._group(xyz, features, own_centres, rows), counts), sizes
            )
        (weight, bias), *later = layers = self.mlp.folded()
        if features.shape[1] < WIDE or not later:
            return pool_folded(layers, self._group(xyz, features, own_centres, rows), sizes)
        # The first layer is linear, so each point is projected once, and not once for each ball.
        projected = torch.addmm(bias, features, weight[:, 3:].T).float()
        offsets = self._group(xyz, features[:, :0], own_centres, rows)
        return pool_folded(later, place_relu(projected, weight[:, :3].T, rows, offsets), sizes)

    def extra_repr(self) -> str:
        return f"num_points={self.num_points}, radius={self.radius}, k={self.num_neighbours}"
