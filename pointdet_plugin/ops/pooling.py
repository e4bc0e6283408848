"""Max-pooling over groups of unequal size."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .cpu import pooling as cpu
from .library import define_op

_segment_argmax = define_op(
    "segment_argmax(Tensor rows, Tensor sizes) -> Tensor",
    cpu.segment_argmax,
    lambda rows, sizes: rows.new_empty((sizes.shape[0], rows.shape[1]), dtype=torch.int64),
)


class _SegmentMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, sizes: Tensor) -> Tensor:
        ctx.winners, ctx.shape = _segment_argmax(rows.detach(), sizes), rows.shape
        return rows.gather(0, ctx.winners)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        # NumPy asks for huge pages, and so gives these zeros several times sooner than PyTorch.
        spread = torch.from_numpy(np.empty(ctx.shape, np.float32)).zero_()
        return spread.scatter_(0, ctx.winners, grad), None


def segment_max(rows: Tensor, sizes: Tensor) -> Tensor:
    """(G, C) maxima of (N, C) float32 rows that come in G runs of `sizes`, none of them 0."""
    return _SegmentMax.apply(rows, sizes)
