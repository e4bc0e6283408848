"""Registers kernels with torch.library, as `torch.ops.pointdet.*`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

LIBRARY = torch.library.Library("pointdet", "DEF")


def define_op(
    schema: str, on_host: Callable[..., np.ndarray], meta: Callable[..., Tensor]
) -> Callable[..., Tensor]:
    """Define an op from a NumPy function. `meta` gives torch.compile the result's shape.

    A device with no kernel of its own is served by copying to the host and back.
    """

    def run(*arguments: Any) -> Tensor:
        arrays = [
            value.detach().cpu().contiguous().numpy() if isinstance(value, Tensor) else value
            for value in arguments
        ]
        return torch.from_numpy(on_host(*arrays)).to(arguments[0].device)

    name = LIBRARY.define(schema)
    LIBRARY.impl(name, run, "CompositeExplicitAutograd")
    LIBRARY.impl(name, meta, "Meta")
    return getattr(torch.ops.pointdet, name).default
