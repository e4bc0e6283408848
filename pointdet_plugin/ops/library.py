"""Registers kernels with torch.library, as `torch.ops.pointdet.*`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

LIBRARY = torch.library.Library("pointdet", "DEF")


def run_on_host(function: Callable[..., np.ndarray], *arguments: Any) -> Tensor:
    """Call a NumPy function on tensors of any device."""
    arrays = [
        value.detach().cpu().contiguous().numpy() if isinstance(value, Tensor) else value
        for value in arguments
    ]
    return torch.from_numpy(function(*arrays)).to(arguments[0].device)


def define_tensor_op(
    schema: str, run: Callable[..., Tensor], meta: Callable[..., Tensor]
) -> Callable[..., Tensor]:
    """`meta` gives torch.compile the result's shape."""
    name = LIBRARY.define(schema)
    LIBRARY.impl(name, run, "CompositeExplicitAutograd")
    LIBRARY.impl(name, meta, "Meta")
    return getattr(torch.ops.pointdet, name).default


def define_op(
    schema: str, on_host: Callable[..., np.ndarray], meta: Callable[..., Tensor]
) -> Callable[..., Tensor]:
    """Define an op from a NumPy function."""
    return define_tensor_op(schema, partial(run_on_host, on_host), meta)
