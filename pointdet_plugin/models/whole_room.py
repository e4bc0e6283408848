"""Labels every point of a room with a network that was trained on voxel-sampled crops."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn import functional

from ..ops import group_by_voxel, knn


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
    network: Callable[[Tensor], Tensor],  # (M, 3 + F) points to (M, classes) logits
    points: Tensor,  # (N, 3 + F)
    num_classes: int,
    voxel_size: float,
    max_points: int,
    max_passes: int | None = None,
) -> Tensor:  # (N, classes)
    """Each pass takes the next point of every voxel, until all have had a turn or `max_passes` end.

    A point gets the mean of its own logits or, if it had no turn, of its voxel's.
    """
    if max_passes is not None and max_passes < 1:
        raise ValueError(f"max_passes must be at least 1, or None, not {max_passes}")
    voxels = group_by_voxel(points[:, :3], voxel_size)
    fullest = int(voxels.counts.max())
    # Sums of logits, with their number in a last column.
    by_point = points.new_zeros(len(points), num_classes + 1)
    by_voxel = points.new_zeros(len(voxels.counts), num_classes + 1)
    for turn in range(min(fullest, max_passes or fullest)):
        chosen = voxels.pick(turn)
        for crop in covering_crops(points[chosen, :3], max_points):
            votes = functional.pad(network(points[chosen[crop]]), (0, 1), value=1)
            by_point[chosen[crop]] += votes
            by_voxel[crop] += votes
    totals = torch.where(by_point[:, -1:] > 0, by_point, voxels.spread(by_voxel))
    return totals[:, :-1] / totals[:, -1:]
