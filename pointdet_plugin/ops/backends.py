"""Chooses the kernels that serve the search ops on each device."""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import torch

SETTING = "POINTDET_BACKEND"
MODULES = {"mmcv": "with_mmcv", "triton": "with_triton", "torch": "with_torch"}


@cache
def has_mmcv_cuda() -> bool:
    try:
        return import_module("mmcv._ext").get_compiling_cuda_version() != "not available"
    except (ImportError, NotImplementedError):  # no mmcv, or mmcv-lite
        return False


@cache
def has_triton() -> bool:
    return find_spec("triton") is not None


def backend_name(device: torch.device) -> str:
    """One of `MODULES`, or numba, which copies to the host if need be."""
    forced = os.environ.get(SETTING) or "auto"
    if forced not in ("auto", "numba", *MODULES):
        raise ValueError(f"{SETTING} must be auto, numba, {', '.join(MODULES)}, not {forced!r}")
    available = {"mmcv": has_mmcv_cuda, "triton": has_triton}
    interpreted = forced == "triton" and os.environ.get("TRITON_INTERPRET") == "1"
    if forced in ("numba", "torch") or interpreted:
        return forced
    if device.type != "cuda":  # also where a GPU's backend is forced: data is loaded on the CPU
        return "numba" if device.type == "cpu" else "torch"
    if forced == "auto":
        return next((name for name, is_there in available.items() if is_there()), "torch")
    if not available[forced]():
        raise ValueError(f"{SETTING} is {forced}, but its CUDA kernels are not installed")
    return forced


def device_kernels(device: torch.device) -> ModuleType | None:
    """The module that serves this device without a copy to the host, if any."""
    name = backend_name(device)
    return None if name == "numba" else import_module(f"{__package__}.cuda.{MODULES[name]}")
