"""Point sets in the channel-first form that MMDetection3D's point backbones return."""

from collections.abc import Sequence

from torch import Tensor

from ...layers import PointSet

BackboneOutputs = dict[str, list[Tensor]]


def to_outputs(down: Sequence[PointSet], up: Sequence[PointSet]) -> BackboneOutputs:
    """`down` runs fine to coarse, starting at the input; `up` runs coarse to fine."""
    outputs = {}
    for prefix, levels in (("sa", down), ("fp", up)):
        outputs[f"{prefix}_xyz"] = [level.xyz for level in levels]
        outputs[f"{prefix}_features"] = [level.features.mT.contiguous() for level in levels]
        outputs[f"{prefix}_indices"] = [level.indices for level in levels]
    return outputs


def final_points(outputs: BackboneOutputs) -> PointSet:
    return PointSet(outputs["fp_xyz"][-1], outputs["fp_features"][-1].mT, outputs["fp_indices"][-1])


def input_xyz(outputs: BackboneOutputs) -> Tensor:
    return outputs["sa_xyz"][0]
