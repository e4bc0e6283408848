"""kNN and ball query as one search, as on the CPU: each query keeps its k smallest int64 keys.

For kNN a key is `distance bits << 32 | row`. For a ball it is the row, if the point is inside.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

NONE = 0x7FFFFFFF << 32  # from here up, a key stands for no point


def on_its_gpu(tensor: Tensor) -> torch.cuda.device:
    """Triton's and mmcv's kernels start on the current GPU, wherever their tensors are."""
    return torch.cuda.device(tensor.device if tensor.is_cuda else -1)  # -1 changes nothing


def squared_radii(radii: Sequence[float]) -> list[float]:
    return np.square(np.array(radii, np.float32)).tolist()


def scenes(offsets: list[int], query_offsets: list[int]) -> Iterator[tuple[slice, slice]]:
    """The points and the queries of each scene that has queries."""
    for points, queries in zip(pairwise(offsets), pairwise(query_offsets), strict=True):
        if queries[1] > queries[0]:
            yield slice(*points), slice(*queries)


def to_rows(keys: Tensor, first_rows: Tensor | int, is_ball: bool) -> Tensor:
    """Sorted (M, k) keys as rows, padded as the contract says."""
    found = keys < NONE
    if is_ball:
        padding = torch.where(found[:, :1], keys[:, :1], first_rows)
    else:
        padding = keys.gather(1, (found.sum(1, keepdim=True) - 1).clamp(min=0))
    return torch.where(found, keys, padding) & 0xFFFFFFFF
