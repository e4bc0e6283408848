"""Brings dense and packed batches to the one form that the kernels take."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .checks import check_rows

Offsets = Tensor | Sequence[int] | None


def pack(name: str, xyz: Tensor, offsets: Offsets) -> tuple[Tensor, Tensor]:
    """Return float32 (N, 3) points and (B + 1,) scene boundaries."""
    check_rows(name, xyz, 3, dims=(2, 3) if offsets is None else (2,))
    if offsets is None:
        scene_count = xyz.shape[0] if xyz.dim() == 3 else 1
        offsets = torch.arange(scene_count + 1, device="cpu") * xyz.shape[-2]
    offsets = offsets if isinstance(offsets, Tensor) else torch.tensor(offsets, device="cpu")
    if offsets.dim() != 1 or len(offsets) == 0 or offsets.is_floating_point():
        raise ValueError(f"the offsets of {name} must be B + 1 integers, not {offsets}")
    return xyz.detach().float().flatten(0, -2), offsets.long().cpu()


def first_rows(batch: Tensor, dims: int) -> Tensor:
    """Where each scene of a (B, N, C) batch starts once packed, shaped (B, 1, ...) to `dims`."""
    starts = torch.arange(batch.shape[0], device=batch.device) * batch.shape[1]
    return starts.view(batch.shape[0], *[1] * (dims - 1))
