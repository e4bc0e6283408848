"""Keeps NaN and infinity away from the weights."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from mmengine.optim import OptimWrapperDict


def _check_gradients(optimizer: torch.optim.Optimizer, *_: Any) -> None:
    if getattr(optimizer, "found_inf", None) is not None:
        return  # a fused optimiser under float16's loss scaler, which skips such steps itself
    groups = optimizer.param_groups
    gradients = [one.grad for group in groups for one in group["params"] if one.grad is not None]
    if gradients and not torch.stack(torch._foreach_norm(gradients)).isfinite().all():
        raise FloatingPointError("a gradient is not finite, so the weights were left as they were")


@contextmanager
def guarded(optim_wrapper: Any) -> Iterator[None]:
    """Within this, an optimiser raises instead of stepping along a non-finite gradient."""
    is_several = isinstance(optim_wrapper, OptimWrapperDict)
    with ExitStack() as stack:
        for wrapper in optim_wrapper.values() if is_several else [optim_wrapper]:
            stack.enter_context(wrapper.optimizer.register_step_pre_hook(_check_gradients))
        yield


def check_losses(losses: dict[str, Any]) -> None:
    if "loss" in losses and not torch.as_tensor(losses["loss"]).isfinite().all():
        names = [name for name, value in losses.items() if not torch.as_tensor(value).isfinite()]
        raise FloatingPointError(f"the loss is not finite, in {', '.join(names[1:] or names)}")


@contextmanager
def naming_scenes(batch: Any) -> Iterator[None]:
    """Add the batch's files to an error that its values may have caused."""
    try:
        yield
    except (FloatingPointError, ValueError) as error:
        samples = batch.get("data_samples", ()) if isinstance(batch, dict) else ()
        keys = "lidar_path", "img_path", "sample_idx"
        names = [str(one.get(key)) for one in samples for key in keys if hasattr(one, key)]
        if not names:
            raise
        kind = FloatingPointError if isinstance(error, FloatingPointError) else ValueError
        raise kind(f"{error}\nThe batch held: {', '.join(names)}") from error
