import pytest
import torch

from pointdet_plugin import ops

from .samples import cloud


@pytest.mark.parametrize("kind", ["uniform", "duplicates", "plane", "one point", "far away"])
def test_groups_equal_unique_cells(kind):
    xyz = cloud(kind, 2000)
    _, voxel_of, counts = (
        ((xyz - xyz.amin(0)) / 0.3).floor().unique(dim=0, return_inverse=True, return_counts=True)
    )
    voxels = ops.group_by_voxel(xyz, 0.3)
    assert torch.equal(voxels.counts, counts)
    assert torch.equal(voxels.spread(torch.arange(len(counts))), voxel_of)
    picks = torch.stack([voxels.pick(turn) for turn in range(counts.max())])
    assert (voxel_of[picks] == torch.arange(len(counts))).all()
    assert len(picks.unique()) == 2000


@pytest.mark.parametrize(
    ("xyz", "size", "message"),
    [
        (torch.eye(3), 0, "must be positive"),
        (torch.eye(3)[:0], 1, "no points"),
        (torch.eye(3) * torch.nan, 1, "NaN"),
        (torch.eye(3) * 1e9, 0.01, r"2\^62 voxels"),
    ],
)
def test_bad_input_is_named(xyz, size, message):
    with pytest.raises(ValueError, match=message):
        ops.group_by_voxel(xyz, size)
