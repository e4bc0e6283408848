"""Point Transformer's steps between resolutions, on packed points."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

from ..ops import gather_points
from .cpu import pooling as cpu
from .cpu.rule import fused_on_cpu
from .mlp import MLP
from .neighbourhood import Neighbourhood
from .norm import norm_relu
from .point_set import PointSet

MIN_POINTS = 2  # BatchNorm cannot train on one


@fused_on_cpu(pool=cpu.pool_transition)
class TransitionDown(nn.Module):
    """Keeps `num_points`, or one point in `stride`, by FPS, and max-pools their neighbours.

    With `voxel_size` it pools around the mean of each voxel instead, which needs no serial loop and
    no order of the points. With none of the three, it keeps every point and only changes the width.

    Args:
        unit: The length that displacements are measured in.
        pool_first: Normalise the pooled features and not each neighbour's, which is far cheaper.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        num_neighbours: int,
        stride: int = 1,
        num_points: int | None = None,
        unit: float = 1.0,
        pool_first: bool = False,
        voxel_size: float | None = None,
    ) -> None:
        super().__init__()
        self.voxel_size = voxel_size
        self.unit = unit
        self.pool_first = pool_first
        self.num_neighbours = num_neighbours
        self.stride = stride
        self.num_points = num_points
        self.samples = num_points is not None or stride > 1 or voxel_size is not None
        self.mlp = MLP([in_channels + 3 * self.samples, out_channels])

    def forward(self, points: PointSet) -> PointSet:
        if not self.samples:
            return points._replace(features=self.mlp(points.features))
        if self.voxel_size is None:
            centres = self._farthest(points)
        else:
            centres = points._replace(features=points.features[:, :0]).voxel_means(self.voxel_size)
        near = Neighbourhood.search(points, centres, self.num_neighbours)
        if self.voxel_size is not None:  # stock heads take a mean's targets from this point
            centres = centres._replace(indices=points.indices[near.indices[:, 0]])
        return centres._replace(features=self.pool(points.features, near))

    def _farthest(self, points: PointSet) -> PointSet:
        counts = [self.num_points or max(size // self.stride, MIN_POINTS) for size in points.sizes]
        picks = points.farthest(counts)
        xyz, offsets = points.xyz[picks], tuple(accumulate(counts, initial=0))
        return PointSet(xyz, points.features[:0], points.indices[picks], offsets, xyz)

    def pool(self, features: Tensor, near: Neighbourhood) -> Tensor:
        """(M, out_channels), from the finer points' features."""
        grouped = torch.cat(
            [near.displacements / self.unit, gather_points(features, near.indices)], -1
        )
        if self.pool_first:
            return norm_relu(self.mlp.norms[0], self.mlp.linears[0](grouped).max(dim=1).values)
        return self.mlp(grouped).max(dim=1).values


def interpolate(coarse: PointSet, fine: PointSet) -> Tensor:
    """At each fine point, the features of its three nearest coarse ones, by inverse distance."""
    near = Neighbourhood.search(coarse, fine, k=3)
    closeness = 1 / (near.displacements.norm(dim=-1, keepdim=True) + 1e-8)  # (..., N, 3, 1)
    weights = closeness / closeness.sum(-2, keepdim=True)
    return (gather_points(coarse.features, near.indices) * weights).sum(-2)


class TransitionUp(nn.Module):
    """Adds to each fine point's features those interpolated from the coarse points."""

    def __init__(self, fine_channels: int, coarse_channels: int, channels: Sequence[int]) -> None:
        super().__init__()
        self.fine = MLP([fine_channels, *channels], bias=True)
        self.coarse = MLP([coarse_channels, *channels], bias=True)

    def forward(self, fine: PointSet, coarse: PointSet) -> PointSet:
        spread = interpolate(coarse._replace(features=self.coarse(coarse.features)), fine)
        return fine._replace(features=self.fine(fine.features) + spread)


class SceneContext(nn.Module):
    """Mixes each scene's mean feature into its points."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.summary = MLP([channels, channels], norm=False)
        self.merge = MLP([2 * channels, channels], bias=True)

    def forward(self, points: PointSet) -> PointSet:
        summaries = zip(self.summary(points.scene_means()), points.sizes, strict=True)
        context = torch.cat([summary.expand(size, -1) for summary, size in summaries])
        return points._replace(features=self.merge(torch.cat([points.features, context], dim=1)))
