"""Activation checkpointing that counts each batch once in BatchNorm's running statistics."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial, wraps
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from .cpu.rule import is_compiling

RECOMPUTED_FLOATS = 1 << 24  # smaller tensors cost a GPU more in launches than in memory

Buffers = list[tuple[nn.Module, str, Tensor]]


def _buffers(module: nn.Module) -> Buffers:
    return [
        (owner, name, buffer)
        for owner in module.modules()
        for name, buffer in owner.named_buffers(recurse=False)
    ]


class _RestoredBuffers:
    """Within this, a module has copies of the buffers that it had when this was made."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        self.before = _cloned(_buffers(module))

    def __enter__(self) -> None:
        self.current = _buffers(self.module)
        for entry in _cloned(self.before):  # with retain_graph, it is entered again
            setattr(*entry)

    def __exit__(self, *_: object) -> None:
        for entry in self.current:
            setattr(*entry)


def _cloned(buffers: Buffers) -> Buffers:
    return [(owner, name, buffer.clone()) for owner, name, buffer in buffers]


def recomputed(module: nn.Module, *inputs: Any, call: Callable[..., Any] | None = None) -> Any:
    """Call a module, and call it again in the backward pass instead of keeping its activations.

    `call` takes the module's place, and may use no other module's statistics.
    """
    # The second call must find the statistics that the first did: renormalisation reads them.
    return checkpoint(
        call or module,
        *inputs,
        use_reentrant=False,
        context_fn=lambda: (nullcontext(), _RestoredBuffers(module)),
    )


def recomputed_if_large(forward: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """For a layer that makes (N, K, C) tensors from (N, C) features and their neighbourhood."""

    @wraps(forward)
    def method(self: nn.Module, features: Tensor, neighbourhood: Any) -> Tensor:
        floats = neighbourhood.indices.numel() * features.shape[1]
        # A compiler decides for itself.
        if is_compiling() or not torch.is_grad_enabled() or floats < RECOMPUTED_FLOATS:
            return forward(self, features, neighbourhood)
        return recomputed(self, features, neighbourhood, call=partial(forward, self))

    return method
