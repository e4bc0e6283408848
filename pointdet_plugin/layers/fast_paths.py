"""When a layer may take its CPU shortcuts, and the shortcut that pooling layers share."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from ..ops.pooling import segment_max
from .mlp import MLP
from .norm import has_cpu_kernel

CACHE_FLOATS = 1 << 20  # the size of the pieces that inference works in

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


def runs_eagerly_on_cpu(module: nn.Module, features: Tensor) -> bool:
    """In float32, with plain BatchNorm. A graph could not hold the shortcuts' varying shapes."""
    if _is_compiling() or not features.is_cpu or features.dtype != torch.float32:
        return False
    return not _is_autocasting() and all(has_cpu_kernel(norm, features) for norm in _norms(module))


def is_inference(module: nn.Module) -> bool:
    return not torch.is_grad_enabled() and not any(part.training for part in module.modules())


def pool_rows(mlp: MLP, rows: Tensor, sizes: Tensor, counts: Tensor | None = None) -> Tensor:
    """The maximum of `mlp(rows, counts)` over each run of `sizes` rows."""
    if not is_inference(mlp):
        return segment_max(mlp(rows, counts), sizes)
    *hidden_layers, (last_weight, last_bias) = mlp.folded()
    size_parts = sizes.split(max(1, CACHE_FLOATS * len(sizes) // (len(rows) * len(last_bias))))
    pooled = []
    for part, part_sizes in zip(
        rows.split([int(s.sum()) for s in size_parts]), size_parts, strict=True
    ):
        for weight, bias in hidden_layers:
            part = torch.addmm(bias, part, weight.T).relu_()
        pooled.append(segment_max(part @ last_weight.T, part_sizes))
    return torch.cat(pooled).add_(last_bias).relu_()  # neither changes which row is greatest
