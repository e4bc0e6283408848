"""Chooses the kernels that serve the search ops on each device."""

import os
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import torch

SETTING = "POINTDET_BACKEND"
HOST = "numba"  # the CPU's backend. It serves any other device by copying
ON_DEVICE = ("triton", "mmcv", "torch")  # best first
# Past this, a query costs more in plain PyTorch's brute force than in the host's tree.
MAX_TORCH_POINTS = 4096


@cache
def has_mmcv_cuda() -> bool:
    try:
        return import_module("mmcv._ext").get_compiling_cuda_version() != "not available"
    except (ImportError, NotImplementedError):  # no mmcv, or mmcv-lite
        return False


@cache
def has_triton() -> bool:
    return find_spec("triton") is not None


def is_installed(name: str) -> bool:
    return {"triton": has_triton, "mmcv": has_mmcv_cuda}.get(name, lambda: True)()


def kernels(name: str) -> ModuleType:
    return import_module(f"{__package__}.cuda.with_{name}")


def _try_search(name: str, device: torch.device) -> None:
    xyz = torch.arange(96.0, device=device).view(32, 3)
    for radii in ((), (1000.0, 0.0)):
        if kernels(name).search(xyz, [0, 32], xyz[:1], [0, 1], 16, *radii).tolist() != [
            [*range(16)]
        ]:
            raise RuntimeError("it gives a wrong result")


@cache
def failure(name: str, device: torch.device) -> str:
    """Why an installed backend cannot run, or nothing. Triton, for one, needs a C compiler."""
    try:
        _try_search(name, device)
    except torch.cuda.OutOfMemoryError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        message = f"The {name} backend fails on {device}, so the next one serves: {cause}"
        warnings.warn(message, stacklevel=2)
        return message
    return ""


def _forced(device: torch.device) -> str | None:
    name = os.environ.get(SETTING) or "auto"
    if name not in ("auto", HOST, *ON_DEVICE):
        raise ValueError(f"{SETTING} must be auto, {HOST}, {', '.join(ON_DEVICE)}, not {name!r}")
    if name in (HOST, "torch") or (name == "triton" and os.environ.get("TRITON_INTERPRET") == "1"):
        return name
    if name == "auto" or device.type != "cuda":  # a GPU's run still loads its data on the CPU
        return None
    if not is_installed(name):
        raise ValueError(f"{SETTING} is {name}, but its CUDA kernels are not installed")
    return name


def _candidates(device: torch.device) -> list[str]:
    return [name for name in ON_DEVICE if device.type == "cuda" and is_installed(name)]


def sampling_backend(device: torch.device) -> str:
    """Each pick waits for the last, and the host's tree revisits only the points near it."""
    return _forced(device) or HOST


def search_backend(
    device: torch.device,
    scene_size: int,  # of the largest scene
    fits: Callable[[ModuleType], bool] = lambda _: True,  # whether it is within a backend's limits
) -> str:
    def choices() -> Iterator[str]:
        if forced := _forced(device):
            yield forced
        for name in _candidates(device):
            if (name != "torch" or scene_size <= MAX_TORCH_POINTS) and not failure(name, device):
                yield name

    return next((name for name in choices() if name == HOST or fits(kernels(name))), HOST)


def describe_backends(device: torch.device) -> str:
    small, large = (search_backend(device, size) for size in (1, MAX_TORCH_POINTS + 1))
    search = small if small == large else f"{small} (small scenes) or {large}"
    tried = [] if _forced(device) else _candidates(device)
    problems = [failure(name, device) for name in tried[: [*tried, large].index(large)]]
    return ". ".join(
        [f"FPS by {sampling_backend(device)}, search by {search}", *filter(None, problems)]
    )
