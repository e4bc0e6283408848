"""When a layer may take its CPU shortcuts."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from .norm import has_cpu_kernel

CACHE_FLOATS = 1 << 20  # the size of the pieces that inference works in
RECOMPUTED_FLOATS = 1 << 24  # smaller tensors cost a GPU more in launches than in memory

_is_compiling: Callable[[], bool]
_is_autocasting: Callable[[], bool]
if torch.__version__ >= "2.4":
    _is_compiling, _is_autocasting = (
        torch.compiler.is_compiling,
        partial(torch.is_autocast_enabled, "cpu"),
    )
else:
    _is_compiling, _is_autocasting = torch._utils.is_compiling, torch.is_autocast_cpu_enabled


def _norms(module: nn.Module) -> list[nn.Module]:
    return [part for part in module.modules() if hasattr(part, "running_mean")]


def is_eager_cpu(features: Tensor) -> bool:
    """A graph could not hold the shortcuts' varying shapes."""
    return not _is_compiling() and features.is_cpu


def is_eager_cpu_float(features: Tensor) -> bool:
    """The kernels are float32."""
    return is_eager_cpu(features) and features.dtype == torch.float32 and not _is_autocasting()


def runs_eagerly_on_cpu(module: nn.Module, features: Tensor) -> bool:
    """In float32, with plain BatchNorm."""
    return is_eager_cpu_float(features) and all(
        has_cpu_kernel(norm, features) for norm in _norms(module)
    )


def worth_recomputing(floats: int) -> bool:
    """Whether to drop activations of this size. A compiler decides for itself."""
    return not _is_compiling() and torch.is_grad_enabled() and floats >= RECOMPUTED_FLOATS


def is_inference(module: nn.Module) -> bool:
    return not torch.is_grad_enabled() and not any(part.training for part in module.modules())


def infers_on_cpu(module: nn.Module, features: Tensor) -> bool:
    """With plain float32 BatchNorm, but perhaps under autocast."""
    norms_fold = all(
        has_cpu_kernel(norm, norm.get_buffer("running_mean")) for norm in _norms(module)
    )
    return is_eager_cpu(features) and is_inference(module) and norms_fold
