"""Keeps NaN and infinity away from the weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import torch
from mmengine.optim import OptimWrapperDict


def _check_gradients(optimizer: torch.optim.Optimizer) -> None:
    if getattr(optimizer, "found_inf", None) is not None:
        return  # a fused optimiser under float16's loss scaler, which skips such steps itself
    groups = optimizer.param_groups
    gradients = [one.grad for group in groups for one in group["params"] if one.grad is not None]
    if gradients and not torch.stack(torch._foreach_norm(gradients)).isfinite().all():
        raise FloatingPointError("a gradient is not finite, so the weights were left as they were")


def _guard(optimizer: Any) -> None:
    step = optimizer.step  # not a step hook: loading torch 2.1's compiler switches those off

    @wraps(step)
    def checked_step(*args: Any, **kwargs: Any) -> Any:
        _check_gradients(optimizer)
        return step(*args, **kwargs)

    optimizer.step = checked_step


def guard(optim_wrapper: Any) -> None:
    """Make the optimisers raise instead of stepping along a non-finite gradient."""
    is_several = isinstance(optim_wrapper, OptimWrapperDict)
    for wrapper in optim_wrapper.values() if is_several else [optim_wrapper]:
        _guard(wrapper.optimizer)


def check_losses(losses: dict[str, Any]) -> None:
    if "loss" in losses and not torch.as_tensor(losses["loss"]).isfinite().all():
        names = [name for name, value in losses.items() if not torch.as_tensor(value).isfinite()]
        raise FloatingPointError(f"the loss is not finite, in {', '.join(names[1:] or names)}")


@contextmanager
def errors_with_scenes(batch: Any) -> Iterator[None]:
    """Add the batch's files to an error that its values may have caused."""
    try:
        yield
    except (FloatingPointError, ValueError) as error:
        samples = batch.get("data_samples", ()) if isinstance(batch, dict) else ()
        keys = "lidar_path", "img_path", "sample_idx"
        known = ([one.get(key) for key in keys if hasattr(one, key)] for one in samples)
        names = [str(values[0]) for values in known if values]
        if not names:
            raise
        kind = FloatingPointError if isinstance(error, FloatingPointError) else ValueError
        raise kind(f"{error}\nThe batch held: {', '.join(names)}") from error
