"""Point Transformer's steps between resolutions, on packed points."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import nn

from ..ops import farthest_point_sample, gather_points
from .fast_paths import runs_eagerly_on_cpu
from .mlp import MLP
from .point_attention import Neighbourhood
from .point_set import PointSet
from .pooling import pool_rows

MIN_POINTS = 2  # BatchNorm cannot train on one


class TransitionDown(nn.Module):
    """Keeps `num_points`, or one point in `stride`, by FPS, and max-pools their neighbours.

    With neither, it keeps every point and only changes the width.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        num_neighbours: int,
        stride: int = 1,
        num_points: int | None = None,
    ) -> None:
        super().__init__()
        self.num_neighbours = num_neighbours
        self.stride = stride
        self.num_points = num_points
        self.samples = num_points is not None or stride > 1
        self.mlp = MLP([in_channels + 3 * self.samples, out_channels])

    def forward(self, points: PointSet) -> PointSet:
        if not self.samples:
            return points._replace(features=self.mlp(points.features))
        counts = [self.num_points or max(size // self.stride, MIN_POINTS) for size in points.sizes]
        picks = farthest_point_sample(points.xyz, counts, points.offsets)
        offsets = tuple(accumulate(counts, initial=0))
        centres = PointSet(points.xyz[picks], points.features[:0], points.indices[picks], offsets)
        near = Neighbourhood.search(points, centres, self.num_neighbours)
        grouped = torch.cat([near.displacements, gather_points(points.features, near.indices)], -1)
        if runs_eagerly_on_cpu(self.mlp, grouped):
            sizes = torch.full_like(picks, self.num_neighbours)
            return centres._replace(features=pool_rows(self.mlp, grouped.flatten(0, 1), sizes))
        return centres._replace(features=self.mlp(grouped).max(dim=1).values)


class TransitionUp(nn.Module):
    """Adds to each fine point's features its three nearest coarse ones, by inverse distance."""

    def __init__(self, fine_channels: int, coarse_channels: int, channels: Sequence[int]) -> None:
        super().__init__()
        self.fine = MLP([fine_channels, *channels], bias=True)
        self.coarse = MLP([coarse_channels, *channels], bias=True)

    def forward(self, fine: PointSet, coarse: PointSet) -> PointSet:
        near = Neighbourhood.search(coarse, fine, k=3)
        closeness = 1 / (near.displacements.norm(dim=-1, keepdim=True) + 1e-8)  # (N, 3, 1)
        weights = closeness / closeness.sum(1, keepdim=True)
        spread = (gather_points(self.coarse(coarse.features), near.indices) * weights).sum(1)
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
