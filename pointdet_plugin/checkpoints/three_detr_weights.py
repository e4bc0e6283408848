"""Maps the weights and settings of facebookresearch/3detr to ours."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from mmengine.config import Config
from torch import Tensor

from .weights import rename

WEIGHTS_KEY = "model"

DATASETS = {"scannet": "ScanNetDataset", "sunrgbd": "SUNRGBDDataset"}

RENAMES = (
    (r"^pre_encoder\.", "backbone.pre_encoder."),
    (r"^encoder\.interim_downsampling\.", "backbone.downsample."),
    (r"^encoder\.", "backbone."),
    (r"^encoder_to_decoder_projection\.", "bbox_head.projection."),
    (r"^pos_embedding\.gauss_B", "bbox_head.position_encoding.frequencies"),
    (r"^query_projection\.", "bbox_head.queries.projection."),
    (r"^decoder\.", "bbox_head.decoder."),
    (r"^mlp_heads\.sem_cls_head\.", "bbox_head.class_branch."),
    (r"^mlp_heads\.(center|size)_head\.", r"bbox_head.box_branches.\1."),
    (r"^mlp_heads\.angle_cls_head\.", "bbox_head.box_branches.yaw_bin."),
    (r"^mlp_heads\.angle_residual_head\.", "bbox_head.box_branches.yaw_residual."),
    (r"mlp_module\.layer(\d+)\.conv\.", r"mlp.linears.\1."),
    (r"mlp_module\.layer(\d+)\.bn\.bn\.", r"mlp.norms.\1."),
    (r"\.self_attn\.", ".self_attention."),
    (r"\.multihead_attn\.", ".cross_attention."),
    (r"\.out_proj\.", ".out."),
    (r"\.linear1\.", ".ffn.hidden."),
    (r"\.linear2\.", ".ffn.out."),
    (r"\.norm1\.", ".self_norm."),
    (r"(decoder\.layers\.\d+)\.norm2\.", r"\1.cross_norm."),
    (r"\.norm[23]\.", ".ffn_norm."),
    (r"(branch|branches\.\w+)\.layers\.8\.", r"\1.out."),
)
# The official MLPs number linear, norm, ReLU and dropout modules in one run: so many to a layer.
MLP_PERIODS = {r"bbox_head\.projection": 3, r"queries\.projection": 2, r"branch|branches\.\w+": 4}


def _rename(name: str) -> str:
    name = rename(name, RENAMES)
    for owner, period in MLP_PERIODS.items():
        if match := re.search(rf"(?:{owner})\.(layers\.(\d+))\.", name):
            layer, is_norm = divmod(int(match[2]), period)
            name = name.replace(match[1], f"{'norms' if is_norm else 'linears'}.{layer}")
    return name


def _convert(name: str, value: Tensor) -> Iterator[tuple[str, Tensor]]:
    if value.dim() > 2:  # a 1x1 convolution
        value = value.flatten(1)
    if re.search(r"\.yaw_\w+\.out\.", name):  # our yaw is minus the official heading
        value = value[-torch.arange(len(value))] * (-1 if "residual" in name else 1)
    if ".in_proj_" in name:
        for role, part in zip(("query", "key", "value"), value.chunk(3), strict=True):
            yield name.replace("in_proj_", f"{role}."), part.clone()
    else:
        yield name, value


def convert_weights(official: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Our state dict. A name that is not known passes through, to be reported as unexpected."""
    # With one bin the official angle heads are dummies, whose output is multiplied by zero.
    aligned = len(official.get("mlp_heads.angle_cls_head.layers.8.bias", ())) == 1
    return dict(
        entry
        for name, value in official.items()
        if not (aligned and name.startswith("mlp_heads.angle_"))
        for entry in _convert(_rename(name), value)
    )


def differing_settings(checkpoint: Mapping[str, Any], config: Config) -> list[str]:
    """Where the official run's arguments disagree with the config. Few show in a shape."""
    arguments = getattr(checkpoint.get("args"), "__dict__", {})
    dataset = config.test_dataloader.dataset.type
    backbone, head = config.model.backbone, config.model.bbox_head
    ours = {
        "dataset_name": next((name for name, kind in DATASETS.items() if kind == dataset), dataset),
        "enc_type": "masked" if backbone.get("mask_radii") else "vanilla",
        "enc_activation": "relu",
        "enc_nhead": backbone.get("num_heads", 4),
        "dec_nhead": head.decoder.num_heads,
        "nqueries": head.queries.num_queries,
        "preenc_npoints": backbone.pre_encoder.num_points,
        "use_color": backbone.in_channels == 6,
    }
    return [
        f"  {name} is {arguments[name]!r} in the checkpoint, but {value!r} in the config"
        for name, value in ours.items()
        if arguments.get(name, value) != value
    ]
