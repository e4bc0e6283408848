"""Activation checkpointing that counts each batch once in BatchNorm's running statistics."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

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
