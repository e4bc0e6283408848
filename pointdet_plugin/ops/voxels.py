"""Grouping points by the voxel that they fall in."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from .checks import check_rows
from .transfers import constant

STEPS = 4096  # along a voxel, to which coordinates are rounded
BITS = 17  # of a voxel's key, for each axis; the rest number the scene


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


class VoxelMeans(NamedTuple):
    xyz: Tensor  # (V, 3)
    features: Tensor  # (V, C)
    members: Tensor  # (N,) each point's voxel
    offsets: tuple[int, ...]


def voxel_means(xyz: Tensor, features: Tensor, offsets: Sequence[int], size: float) -> VoxelMeans:
    """The mean of the (N, 3) packed points and (N, C) features in each occupied voxel.

    Each scene's grid has a corner at its mean. Coordinates are summed as integers, so that neither
    the order of the points nor the device changes the voxels, their order or their places.
    """
    check_rows("xyz", xyz, 3, dims=(2,))
    if not size > 0:
        raise ValueError(f"a voxel's size must be positive, not {size}")
    steps = (xyz.detach() * (STEPS / size)).clamp(-(2**36), 2**36).round().long()
    reach, keys = 2 ** (BITS - 1), []
    for number, (start, stop) in enumerate(pairwise(offsets)):
        scene = steps[start:stop]
        cells = ((scene - scene.sum(0) // len(scene)) // STEPS).clamp(-reach, reach - 1) + reach
        keys.append((cells * constant([4**BITS, 2**BITS, 1], cells)).sum(1) + number * 8**BITS)
    voxels, members, counts = torch.cat(keys).unique(return_inverse=True, return_counts=True)

    def sums(values: Tensor) -> Tensor:
        return values.new_zeros(len(voxels), values.shape[1]).index_add_(0, members, values)

    sizes = torch.bincount(voxels // 8**BITS, minlength=len(keys)).tolist()
    centres = (sums(steps) // counts[:, None]).to(xyz.dtype) * (size / STEPS)
    return VoxelMeans(
        centres, sums(features) / counts[:, None], members, tuple(accumulate(sizes, initial=0))
    )
