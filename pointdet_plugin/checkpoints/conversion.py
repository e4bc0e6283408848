"""Turns a released checkpoint into one of ours."""

from os import PathLike
from pathlib import Path
from typing import Any

import torch
from mmdet3d.registry import DATASETS, MODELS
from mmengine.config import Config
from mmengine.registry import DefaultScope

from ..io.outputs import OutputFolder
from . import point_transformer_weights, three_detr_weights
from .model_input import model_input_meta
from .reading import read_checkpoint, weights_of
from .stored_config import portable_config_text
from .versions import STAMP
from .weights import describe_mismatch

# By the type of the config's backbone.
FAMILIES = {"ThreeDETREncoder": three_detr_weights, "PointTransformerV1": point_transformer_weights}


def _read_official(path: Path, weights_key: str) -> dict[str, Any]:
    checkpoint = read_checkpoint(path)
    weights = checkpoint.get(weights_key)
    if not isinstance(weights, dict) or not all(map(torch.is_tensor, weights.values())):
        raise ValueError(
            f"{path} is not an official checkpoint of this model: no weights under {weights_key!r}"
        )
    return checkpoint


def _is_conversion_of(weights: dict[str, Any], path: Path) -> bool:
    """Whether a file holds these weights, and nothing that training would have added."""
    try:
        checkpoint = read_checkpoint(path)
    except ValueError:
        return False
    stored = weights_of(checkpoint)
    is_bare = checkpoint.keys() == {"meta", "state_dict"} and stored.keys() == weights.keys()
    return is_bare and all(torch.equal(stored[name], weights[name]) for name in weights)


def convert_checkpoint(
    config: Config, official: str | PathLike[str], out: str | PathLike[str]
) -> None:
    """Write the official weights for the config's model. Every weight and setting must agree."""
    official, out = Path(official), Path(out)
    if out.exists() and out.samefile(official):
        raise ValueError(f"{out} is the official checkpoint itself; choose another name")
    family = FAMILIES.get(config.model.backbone.type)
    if family is None:
        raise ValueError(f"the config's backbone must be {' or '.join(FAMILIES)}")
    checkpoint = _read_official(official, family.WEIGHTS_KEY)
    with DefaultScope.overwrite_default_scope("mmdet3d"):
        model = MODELS.build(config.model)

    dataset = config.test_dataloader.dataset
    classes = DATASETS.get(dataset.type).METAINFO["classes"]
    problems = family.differing_settings(checkpoint, config)
    if tuple((dataset.get("metainfo") or {}).get("classes", classes)) != classes:
        problems.append(f"  the checkpoint's classes are {classes}, but the config lists others")
    weights = family.convert_weights(checkpoint[family.WEIGHTS_KEY])
    if report := "\n".join(problems) or describe_mismatch(model.state_dict(), weights):
        raise ValueError(f"{official} does not fit the config:\n{report}")

    model.load_state_dict(weights)
    meta = {"cfg": portable_config_text(config), "dataset_meta": {"classes": classes}, **STAMP}
    meta |= model_input_meta(config)
    state = model.state_dict()
    outputs = OutputFolder(
        out.parent, "choose another name", recognise=lambda path, _: _is_conversion_of(state, path)
    )
    with outputs.write(out.name, official) as path, path.open("wb") as file:
        torch.save({"meta": meta, "state_dict": state}, file)
