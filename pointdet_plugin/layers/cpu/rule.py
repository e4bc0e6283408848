"""The one rule for when a fused version may stand in for a layer's formula."""

import os
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from ..renorm import BatchRenorm

SETTING = "POINTDET_FUSED"
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_GLOBAL_HOOKS = [getattr(torch_module, f"_global{name}") for name in _HOOKS]

Layer = TypeVar("Layer", bound=type[nn.Module])

is_compiling: Callable[[], bool]
_is_autocasting: Callable[[], bool]
if torch.__version__ >= "2.4":
    is_compiling = torch.compiler.is_compiling
    _is_autocasting = partial(torch.is_autocast_enabled, "cpu")
else:
    is_compiling, _is_autocasting = torch._utils.is_compiling, torch.is_autocast_cpu_enabled


def is_enabled(tensor: Tensor) -> bool:
    is_watched = torch.jit.is_tracing() or any(_GLOBAL_HOOKS)
    return tensor.is_cpu and os.environ.get(SETTING) != "0" and not is_watched


def is_float32(features: Tensor) -> bool:
    """The kernels take nothing else."""
    return features.dtype == torch.float32 and not _is_autocasting()


def is_inference(layer: nn.Module) -> bool:
    return not torch.is_grad_enabled() and not any(part.training for part in layer.modules())


def _kind(part: nn.Module) -> type:
    return nn.BatchNorm1d if type(part) is BatchRenorm else type(part)


def is_plain(part: Any, kind: type) -> bool:
    """Whether calling this module would run `kind.forward`, as our kernels know it, and no more."""
    state = part.__dict__
    if _kind(part) is not kind or "forward" in state or any(state[name] for name in _HOOKS):
        return False
    if kind is not nn.BatchNorm1d:
        return True
    tracks = part.affine and part.track_running_stats and part.momentum is not None
    return bool(tracks and part.weight.dtype == torch.float32)


def _is_as_built(part: Any, built: Any) -> bool:
    kind, children = built
    current = part._modules
    return (
        is_plain(part, kind)
        and len(current) == len(children)
        and all(
            current.get(name) is child and _is_as_built(child, below)
            for name, child, below in children
        )
    )


def _describe(part: nn.Module) -> tuple[type, list]:
    return _kind(part), [(name, child, _describe(child)) for name, child in part.named_children()]


def may_stand_in(layer: nn.Module, features: Tensor) -> bool:
    """On a CPU, unless the layer is subclassed, or any part of it is hooked or was replaced."""
    if is_compiling() or not is_enabled(features):  # a graph could not hold the varying shapes
        return False
    return "_built" in vars(layer) and _is_as_built(layer, layer._built)


def fused_on_cpu(**versions: Callable[..., Any]) -> Callable[[Layer], Layer]:
    """Give a layer's methods, by name, their fused versions.

    To try a change to a formula, subclass the layer or set POINTDET_FUSED=0.
    """

    def with_version(formula: Callable[..., Any], fused: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(formula)
        def method(self: nn.Module, *args: Any, **kwargs: Any) -> Any:
            first = next(iter(args or kwargs.values()))
            tensor = first if isinstance(first, Tensor) else first[0]
            result = fused(self, *args, **kwargs) if may_stand_in(self, tensor) else None
            return formula(self, *args, **kwargs) if result is None else result

        return method

    def decorate(layer: Any) -> Any:
        initialise = layer.__init__

        @wraps(initialise)
        def recording(self: nn.Module, *args: Any, **kwargs: Any) -> None:
            initialise(self, *args, **kwargs)
            if type(self) is layer:
                vars(self)["_built"] = _describe(self)

        layer.__init__ = recording
        for name, fused in versions.items():
            setattr(layer, name, with_version(getattr(layer, name), fused))
        return layer

    return decorate
