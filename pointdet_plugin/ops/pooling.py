"""Max-pooling over groups of unequal size."""

import torch
from torch import Tensor

from .cpu import pooling as cpu
from .library import define_op

_segment_argmax = define_op(
    "segment_argmax(Tensor rows, Tensor sizes) -> Tensor",
    cpu.segment_argmax,
    lambda rows, sizes: rows.new_empty((sizes.shape[0], rows.shape[1]), dtype=torch.int64),
)


def segment_max(rows: Tensor, sizes: Tensor) -> Tensor:
    """(G, C) maxima of (N, C) rows that come in G runs of `sizes`, none of them 0."""
    return rows.gather(0, _segment_argmax(rows.detach(), sizes))
