"""Activation checkpointing that counts each batch once in BatchNorm's running statistics."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from torch import nn
from torch.utils.checkpoint import checkpoint


@contextmanager
def _on_scratch_buffers(module: nn.Module) -> Iterator[None]:
    buffers = [
        (owner, name, buffer)
        for owner in module.modules()
        for name, buffer in owner.named_buffers(recurse=False)
    ]
    for owner, name, buffer in buffers:
        setattr(owner, name, buffer.clone())
    try:
        yield
    finally:
        for owner, name, buffer in buffers:
            setattr(owner, name, buffer)


def recomputed(module: nn.Module, *inputs: Any) -> Any:
    """Call a module, and call it again in the backward pass instead of keeping its activations."""
    return checkpoint(
        module,
        *inputs,
        use_reentrant=False,
        context_fn=lambda: (nullcontext(), _on_scratch_buffers(module)),
    )
