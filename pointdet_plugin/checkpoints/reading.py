"""Reads checkpoints without running anything in them."""

import pickle
import re
import zipfile
from os import PathLike
from typing import Any

import torch

from .unpickling import load_restricted
from .versions import check_version

_DAMAGE = pickle.UnpicklingError, zipfile.BadZipFile, RuntimeError, EOFError, LookupError


def read_checkpoint(path: str | PathLike[str]) -> dict[str, Any]:
    """Its tensors and plain values, on the CPU. A bad file raises a ValueError that names it."""
    try:
        checkpoint = load_restricted(path)
    except FileNotFoundError:
        raise
    except (*_DAMAGE, OSError, ValueError) as error:
        if refused := re.search(r"GLOBAL (\S+)", str(error)):
            raise ValueError(f"{path} was not loaded: it would run {refused[1]}") from error
        raise ValueError(f"{path} is damaged, or is not a PyTorch checkpoint") from error
    if not isinstance(checkpoint, dict):
        raise ValueError(f"{path} is not a checkpoint: it holds a {type(checkpoint).__name__}")
    if isinstance(meta := checkpoint.get("meta"), dict):
        check_version(path, meta)
        meta.pop("config", None)  # mmengine would run it on resuming, for an obsolete check
    return checkpoint


def weights_of(checkpoint: dict[str, Any]) -> dict[str, torch.Tensor]:
    stored = checkpoint.get("state_dict", checkpoint)
    return {
        str(name).removeprefix("module."): value
        for name, value in stored.items()
        if torch.is_tensor(value)
    }
