"""The values that carry points between layers."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import le
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import farthest_point_sample, gather_points
from ..ops.transfers import constant
from ..ops.voxels import voxel_means

MIN_EXTENT = 0.1  # metres, so that a flat scene divides by no zero


class PointSet(NamedTuple):
    """A dense batch, or, with `offsets`, scenes of any sizes packed along one axis without B."""

    xyz: Tensor  # (B, M, 3)
    features: Tensor  # (B, M, C); C may be 0
    indices: Tensor  # (B, M) into the network's input
    offsets: tuple[int, ...] | None = None  # B + 1 scene boundaries
    sampled_xyz: Tensor | None = None  # `xyz` itself, if FPS picked the points in this order

    @classmethod
    def from_input(cls, points: Tensor) -> "PointSet":
        """Split (B, N, 3 + F) points."""
        indices = torch.arange(points.shape[1], device=points.device).expand(points.shape[:2])
        return cls(points[..., :3].contiguous(), points[..., 3:], indices)

    @classmethod
    def pack(cls, scenes: Sequence[Tensor]) -> "PointSet":
        """Pack (N, 3 + F) scenes. The features keep xyz, and indices count within each scene."""
        points = torch.cat(list(scenes))
        indices = torch.cat([torch.arange(len(scene), device=points.device) for scene in scenes])
        offsets = tuple(accumulate(map(len, scenes), initial=0))
        return cls(points[:, :3].contiguous(), points, indices, offsets)

    @property
    def sizes(self) -> list[int]:
        """The number of points in each scene."""
        if self.offsets is None:
            return [self.xyz.shape[1]] * self.xyz.shape[0]
        return [stop - start for start, stop in pairwise(self.offsets)]

    def farthest(self, counts: Sequence[int]) -> Tensor:
        """FPS: (B, count) picks, or, if packed, rows for each scene's count.

        FPS gives its own picks back in their order, so only a network's first level needs it.
        """
        is_prefix = self.sampled_xyz is self.xyz and all(map(le, counts, self.sizes))
        if not is_prefix:
            return farthest_point_sample(
                self.xyz, counts if self.offsets else counts[0], self.offsets
            )
        if self.offsets is None:
            return torch.arange(counts[0], device=self.xyz.device).expand(len(self.xyz), -1)
        spans = zip(self.offsets, counts, strict=False)
        rows = torch.cat([torch.arange(start, start + count) for start, count in spans])
        return rows.to(self.xyz.device, non_blocking=True)

    def voxel_means(self, size: float) -> "PointSet":
        """Of packed points. Each mean takes the lowest index of its voxel."""
        assert self.offsets is not None
        xyz, features, members, offsets = voxel_means(self.xyz, self.features, self.offsets, size)
        indices = self.indices.new_empty(len(xyz))
        indices.scatter_reduce_(0, members, self.indices, "amin", include_self=False)
        return PointSet(xyz, features, indices, offsets)

    def scenes(self) -> list["PointSet"]:
        """Packed points, as dense batches of one."""
        parts = (part[None].split(self.sizes, dim=1) for part in self[:3])
        return [PointSet(*scene) for scene in zip(*parts, strict=True)]

    def padded(self) -> "PointSet":
        """As a dense batch, by `padded_rows`."""
        if self.offsets is None:
            return self
        rows = self.padded_rows()
        return PointSet(
            gather_points(self.xyz, rows), gather_points(self.features, rows), self.indices[rows]
        )

    def padded_rows(self) -> Tensor:
        """(B, M) rows of packed points. A scene with fewer than the largest repeats its own."""
        assert self.offsets is not None
        starts, sizes = (constant(one, self.indices) for one in (self.offsets[:-1], self.sizes))
        return starts[:, None] + torch.arange(max(self.sizes), device=sizes.device) % sizes[:, None]

    def scene_means(self) -> Tensor:
        """(B, C) features."""
        scenes = self.features.flatten(0, -2).split(self.sizes)
        return torch.stack([scene.mean(0) for scene in scenes])


class SceneBounds(NamedTuple):
    """The axis-aligned box around each scene. Both fields broadcast against (..., B, M, 3)."""

    low: Tensor  # (B, 1, 3)
    extent: Tensor  # (B, 1, 3)

    @classmethod
    def around(cls, xyz: Tensor) -> "SceneBounds":
        # Reducing along the last axis is several times faster on a CPU.
        by_axis = xyz.transpose(1, 2).contiguous()
        low, high = by_axis.amin(-1)[:, None], by_axis.amax(-1)[:, None]
        return cls(low, (high - low).clamp(min=MIN_EXTENT))

    def to_unit(self, xyz: Tensor) -> Tensor:
        return (xyz - self.low) / self.extent

    def from_unit(self, unit_xyz: Tensor) -> Tensor:
        return unit_xyz * self.extent + self.low
