"""Puts small values on a device without making the host wait for it."""

from typing import Any

import torch
from torch import Tensor


def constant(values: Any, like: Tensor) -> Tensor:
    """As `like.new_tensor(values)`, which would wait for a GPU to finish its queue."""
    return torch.tensor(values, dtype=like.dtype, device="cpu").to(like.device, non_blocking=True)
