"""Activation checkpointing that counts each batch once in BatchNorm's running statistics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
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


@contextmanager
def _swapped_in(module: nn.Module, scratch: Buffers) -> Iterator[None]:
    current = _buffers(module)
    for entry in scratch:
        setattr(*entry)
    try:
        yield
    finally:
        for entry in current:
            setattr(*entry)


def recomputed(module: nn.Module, *inputs: Any, call: Callable[..., Any] | None = None) -> Any:
    """Call a module, and call it again in the backward pass instead of keeping its activations.

    `call` takes the module's place, and may use no other module's statistics.
    """
    # The second call must find the statistics that the first did: renormalisation reads them.
    before = [(owner, name, buffer.clone()) for owner, name, buffer in _buffers(module)]
    return checkpoint(
        call or module,
        *inputs,
        use_reentrant=False,
        context_fn=lambda: (nullcontext(), _swapped_in(module, before)),
    )
