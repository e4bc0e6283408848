"""Point sets in the channel-first form that MMDetection3D's point backbones return."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from ...layers import PointSet
from ...layers.transitions import interpolate

BackboneOutputs = dict[str, list[Any]]


def check_input(shape: Sequence[int], in_channels: int) -> None:
    """Check one scene's shape, and that it is not being traced."""
    if torch.jit.is_tracing():
        raise RuntimeError(
            "torch.jit.trace would fix this input's sizes in the graph, and give wrong numbers "
            "for any other: use torch.compile"
        )
    if len(shape) != 2 or shape[1] != in_channels:
        raise ValueError(
            f"the backbone has in_channels={in_channels}, but a scene has shape {tuple(shape)}: "
            "change in_channels, or use_dim in the pipeline"
        )


def to_outputs(
    down: Sequence[PointSet], up: Sequence[PointSet], dense: bool = False
) -> BackboneOutputs:
    """`down` runs fine to coarse, starting at the input; `up` runs coarse to fine.

    Packed scenes come out as a batch of one, with boundaries in `sa_offsets` and `fp_offsets`. With
    `dense` they come out side by side; if that takes padding, the last sizes are in `final_sizes`.
    """
    outputs: BackboneOutputs = {}
    if dense and len(set(up[-1].sizes)) > 1:
        outputs["final_sizes"] = up[-1].sizes
    for prefix, levels in (("sa", down), ("fp", up)):
        if dense:
            levels = [
                _as_batch(level, len(level.sizes)) if len(set(level.sizes)) == 1 else level.padded()
                for level in levels
            ]
        elif levels[0].offsets is not None:
            outputs[f"{prefix}_offsets"] = [level.offsets for level in levels]
            levels = [_as_batch(level, 1) for level in levels]
        outputs[f"{prefix}_xyz"] = [level.xyz for level in levels]
        outputs[f"{prefix}_features"] = [level.features.mT.contiguous() for level in levels]
        outputs[f"{prefix}_indices"] = [level.indices for level in levels]
    return outputs


def _as_batch(packed: PointSet, scene_count: int) -> PointSet:
    shape = (scene_count, len(packed.xyz) // scene_count)
    return PointSet(
        packed.xyz.unflatten(0, shape),
        packed.features.unflatten(0, shape),
        packed.indices.view(shape),
    )


def _packed(batch: PointSet, sizes: Sequence[int]) -> PointSet:
    xyz, features, indices = (
        torch.cat([scene[:size] for scene, size in zip(part, sizes, strict=True)])
        for part in batch[:3]
    )
    return PointSet(xyz, features, indices, tuple(accumulate(sizes, initial=0)))


def final_points(outputs: BackboneOutputs) -> PointSet:
    """Dense if the scenes have equally many, or else packed."""
    xyz, features, indices = (outputs[f"fp_{part}"][-1] for part in ("xyz", "features", "indices"))
    if "fp_offsets" in outputs:
        return PointSet(xyz[0], features[0].mT, indices[0], outputs["fp_offsets"][-1])
    batch = PointSet(xyz, features.mT, indices)
    return _packed(batch, outputs["final_sizes"]) if "final_sizes" in outputs else batch


def input_xyz(outputs: BackboneOutputs) -> Tensor:
    return outputs["sa_xyz"][0]


def features_at_input(outputs: BackboneOutputs) -> Tensor:
    """(B, N, C): the last features, interpolated if the backbone does not decode to every point."""
    xyz, features = input_xyz(outputs), outputs["fp_features"][-1].mT
    # Equal counts would not do: a level that samples all N points holds them in another order.
    if len(outputs["fp_xyz"]) == len(outputs["sa_xyz"]) and features.shape[1] == xyz.shape[1]:
        return features
    coarse = final_points(outputs)
    if coarse.offsets is None:
        return interpolate(coarse, PointSet.from_input(xyz))
    offsets = outputs.get("sa_offsets", [range(0, xyz.shape[:2].numel() + 1, xyz.shape[1])])[0]
    rows = xyz.flatten(0, 1)
    fine = PointSet(rows, rows[:, :0], outputs["sa_indices"][0].flatten(), tuple(offsets))
    return interpolate(coarse, fine).unflatten(0, xyz.shape[:2])
