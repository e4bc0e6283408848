"""Grouping points by the voxel that they fall in."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from .checks import check_rows


class VoxelGroups(NamedTuple):
    order: Tensor  # (N,) point indices, voxel after voxel
    counts: Tensor  # (V,) points in each occupied voxel

    def pick(self, turns: Tensor | int) -> Tensor:
        """(V,) indices: each voxel's point number `turns`, counting round again if need be."""
        return self.order[self.counts.cumsum(0) - self.counts + turns % self.counts]

    def spread(self, values: Tensor) -> Tensor:
        """Give each point its voxel's row of (V, ...) values."""
        spread = values.new_empty(len(self.order), *values.shape[1:])
        return spread.index_copy_(0, self.order, values.repeat_interleave(self.counts, dim=0))


def group_by_voxel(xyz: Tensor, voxel_size: float) -> VoxelGroups:
    """Group (N, 3) points on a grid that starts at their lowest corner."""
    check_rows("xyz", xyz, 3, dims=(2,))
    if not voxel_size > 0:
        raise ValueError(f"voxel_size must be positive, not {voxel_size}")
    if len(xyz) == 0:
        raise ValueError("xyz has no points")
    by_axis = xyz.T.contiguous()
    cells = ((by_axis - by_axis.amin(1, keepdim=True)) / voxel_size).floor()
    shape = [last + 1 for last in cells.amax(1).tolist()]
    if not math.prod(shape) < 2**62:
        raise ValueError(f"xyz holds NaN or infinity, or spans over 2^62 voxels of {voxel_size}")
    x, y, z = cells.long()
    keys, order = ((x * int(shape[1]) + y) * int(shape[2]) + z).sort(stable=True)
    return VoxelGroups(order, torch.unique_consecutive(keys, return_counts=True)[1])
