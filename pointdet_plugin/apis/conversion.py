"""Turns a released checkpoint into one of ours."""

import pickle
import re
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from mmdet3d.registry import DATASETS, MODELS
from mmengine.config import Config
from mmengine.registry import DefaultScope

from ..compat.safe_loading import load_safely
from ..files import written_whole
from ..weights import describe_mismatch
from .three_detr_weights import convert_weights, differing_settings


def _read_official(path: Path) -> dict[str, Any]:
    try:
        checkpoint = load_safely(path)
    except (
        pickle.UnpicklingError,
        zipfile.BadZipFile,
        RuntimeError,
        EOFError,
        LookupError,
    ) as error:
        if refused := re.search(r"GLOBAL (\S+)", str(error)):
            raise ValueError(f"{path} was not loaded: it would run {refused[1]}") from error
        raise ValueError(f"{path} is damaged, or is not a PyTorch checkpoint") from error
    weights = checkpoint.get("model") if isinstance(checkpoint, dict) else None
    if not isinstance(weights, dict) or not all(map(torch.is_tensor, weights.values())):
        raise ValueError(
            f"{path} is not an official 3DETR checkpoint: it has no weights under 'model'"
        )
    return checkpoint


def convert_checkpoint(
    config: Config, official: str | PathLike[str], out: str | PathLike[str]
) -> None:
    """Write the official weights for the config's model. Every weight and setting must agree."""
    official, out = Path(official), Path(out)
    if out.exists() and out.samefile(official):
        raise ValueError(f"{out} is the official checkpoint itself; choose another name")
    if config.model.backbone.type != "ThreeDETREncoder":
        raise ValueError("the config must be one of 3DETR, with a ThreeDETREncoder backbone")
    checkpoint = _read_official(official)
    with DefaultScope.overwrite_default_scope("mmdet3d"):
        model = MODELS.build(config.model)

    dataset = config.test_dataloader.dataset
    classes = DATASETS.get(dataset.type).METAINFO["classes"]
    arguments = getattr(checkpoint.get("args"), "__dict__", {})
    faults = differing_settings(arguments, config, dataset.type)
    if tuple((dataset.get("metainfo") or {}).get("classes", classes)) != classes:
        faults.append(f"  the checkpoint's classes are {classes}, but the config lists others")
    weights = convert_weights(checkpoint["model"])
    if report := "\n".join(faults) or describe_mismatch(model.state_dict(), weights):
        raise ValueError(f"{official} does not fit the config:\n{report}")

    model.load_state_dict(weights)
    meta = {"cfg": config.pretty_text, "dataset_meta": {"classes": classes}}
    with written_whole(out) as path, path.open("wb") as file:
        torch.save({"meta": meta, "state_dict": model.state_dict()}, file)
