"""Labels every point of a room with a network that was trained on voxel-sampled crops."""

from collections.abc import Callable, Iterator
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional

from ..ops import group_by_voxel, knn

GPU_BATCH = 10  # crops, as in the official test


def covering_crops(xyz: Tensor, max_points: int) -> Iterator[Tensor]:
    """Indices of overlapping balls of `max_points`, each around the least covered point so far."""
    if len(xyz) <= max_points:
        yield torch.arange(len(xyz), device=xyz.device)
        return
    cover = xyz.new_zeros(len(xyz))
    while (least := cover.min(0)).values == 0:
        centre = xyz[least.indices]
        crop = knn(xyz, centre[None], max_points)[0]
        squared = (xyz[crop] - centre).square().sum(1)
        cover[crop] += 1 - 0.99 * squared / squared[-1].clamp(min=1e-12)
        yield crop


def label_room(
    network: Callable[[Tensor], Tensor],  # (B, M, 3 + F) points to (B, M, classes) logits
    points: Tensor,  # (N, 3 + F)
    num_classes: int,
    voxel_size: float,
    max_points: int,
    max_passes: int | None = None,
    batch_size: int | None = None,  # crops; by default 1 on a CPU, where more are no faster
) -> Tensor:  # (N, classes)
    """Each pass takes the next point of every voxel, until all have had a turn or `max_passes` end.

    A point gets the mean of its own logits or, if it had no turn, of its voxel's.
    """
    if max_passes is not None and max_passes < 1:
        raise ValueError(f"max_passes must be at least 1, or None, not {max_passes}")
    xyz = points[:, :3].cpu()  # the crops are planned while a GPU works on earlier ones
    voxels = group_by_voxel(xyz, voxel_size)
    fullest = int(voxels.counts.max())
    passes = map(voxels.pick, range(min(fullest, max_passes or fullest)))
    crops = (  # each is (2, M): its points, and their voxels
        torch.stack([chosen[crop], crop])
        for chosen in passes
        for crop in covering_crops(xyz[chosen], max_points)
    )
    # Sums of logits, with their number in a last column.
    by_point = points.new_zeros(len(points), num_classes + 1)
    by_voxel = points.new_zeros(len(voxels.counts), num_classes + 1)
    while batch := list(islice(crops, batch_size or (1 if points.is_cpu else GPU_BATCH))):
        indices = torch.stack(batch).to(points.device, non_blocking=True)
        votes = functional.pad(network(points[indices[:, 0]]), (0, 1), value=1)
        for (rows, cells), own_votes in zip(indices, votes, strict=True):
            by_point[rows] += own_votes
            by_voxel[cells] += own_votes
    voxel_of = voxels.spread(torch.arange(len(by_voxel))).to(points.device, non_blocking=True)
    totals = torch.where(by_point[:, -1:] > 0, by_point, by_voxel[voxel_of])
    return totals[:, :-1] / totals[:, -1:]
