"""An MLP and max-pooling in one step, for inference on a CPU."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..ops.pooling import segment_max
from .fast_paths import CACHE_FLOATS


def pool_folded(layers: Sequence[tuple[Tensor, Tensor]], rows: Tensor, sizes: Tensor) -> Tensor:
    """The maximum over each run of `sizes` rows, after the weights and biases of `MLP.folded`."""
    *hidden_layers, (last_weight, last_bias) = layers
    runs_per_piece = max(1, CACHE_FLOATS * len(sizes) // (len(rows) * len(last_bias)))
    pooled, start = [], 0
    for piece_sizes in sizes.split(runs_per_piece):
        piece = rows[start : start + int(piece_sizes.sum())]
        start += len(piece)
        for weight, bias in hidden_layers:
            piece = torch.addmm(bias, piece, weight.T).relu_()
        pooled.append(segment_max((piece @ last_weight.T).float(), piece_sizes))
    return torch.cat(pooled).add_(last_bias).relu_()  # neither changes which row is greatest
