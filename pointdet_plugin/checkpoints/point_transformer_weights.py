"""Maps the weights of POSTECH-CVLab/point-transformer's segmentation network to ours."""

import re
from collections.abc import Mapping
from typing import Any

from mmengine.config import Config
from torch import Tensor

from .weights import rename

WEIGHTS_KEY = "state_dict"
STAGE_COUNT = 5

RENAMES = (
    (r"(encoder\.\d\.transition)\.linear\.", r"\1.mlp.linears.0."),
    (r"(encoder\.\d\.transition)\.bn\.", r"\1.mlp.norms.0."),
    (r"(decoder\.0\.transition)\.linear1\.", r"\1.merge."),
    (r"(decoder\.0\.transition)\.linear2\.", r"\1.summary."),
    (r"transition\.linear1\.", "transition.fine."),
    (r"transition\.linear2\.", "transition.coarse."),
    (r"\.linear1\.", ".before.0."),
    (r"\.bn1\.", ".before.1."),
    (r"\.bn2\.", ".attention_norm."),
    (r"\.linear3\.", ".after."),
    (r"\.bn3\.", ".after_norm."),
    (r"\.transformer2\.", ".attention."),
    (r"\.linear_q\.", ".query."),
    (r"\.linear_k\.", ".key."),
    (r"\.linear_v\.", ".value."),
    (r"\.linear_p\.3\.", ".position.out."),
    (r"\.linear_p\.", ".position."),
    (r"\.linear_w\.0\.", ".relation_norm."),
    (r"\.linear_w\.2\.", ".weighting.0."),
    (r"\.linear_w\.3\.", ".weighting.1."),
    (r"\.linear_w\.5\.", ".weighting.out."),
    (r"^cls\.3\.", "decode_head.conv_seg."),
    (r"^cls\.", "decode_head.mlp."),
    # What is still numbered is an MLP's linear layer, then its norm.
    (r"\.(merge|summary|fine|coarse|before|position|weighting|mlp)\.0\.", r".\1.linears.0."),
    (r"\.(merge|fine|coarse|before|position|weighting|mlp)\.1\.", r".\1.norms.0."),
)


def _stage_name(match: re.Match[str]) -> str:
    """The official stages count from 1 at the finest, and each lists its transition first."""
    level, position = int(match[2]), int(match[3])
    stage = f"encoder.{level - 1}" if match[1] == "enc" else f"decoder.{STAGE_COUNT - level}"
    return f"backbone.{stage}." + (f"blocks.{position - 1}" if position else "transition")


def convert_weights(official: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Our state dict. A name that is not known passes through, to be reported as unexpected."""
    weights = {}
    for name, value in official.items():
        staged = re.sub(r"^(enc|dec)(\d)\.(\d+)", _stage_name, name.removeprefix("module."))
        ours = rename(staged, RENAMES)
        weights[ours] = value[..., None] if ours.endswith("conv_seg.weight") else value
    return weights


def differing_settings(checkpoint: Mapping[str, Any], config: Config) -> list[str]:
    """The official network has one form. These parts of it show in no weight's shape."""
    backbone = config.model.backbone
    ours = {**backbone, **(backbone.get("attention") or {})}
    official = {
        "strides": (1, 4, 4, 4, 4),
        "num_neighbours": (8, 16, 16, 16, 16),
        "num_points": None,
        "position": "both",
    }
    return [
        f"  {name} is {value!r} in the official network, but {ours[name]!r} in the config"
        for name, value in official.items()
        if name in ours
        and (tuple(ours[name]) if isinstance(ours[name], list) else ours[name]) != value
    ]
