"""Set abstraction that skips the repeats which pad a ball."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...ops.packing import first_rows
from ...ops.point_attention import place_relu
from ...ops.pooling import segment_max
from ..point_set import PointSet
from .norm import folded, normed
from .rule import is_float32, is_inference

WIDE = 16  # features; with fewer, the first layer costs next to nothing
CACHE_FLOATS = 1 << 20  # the size of the pieces that inference works in


def pool(layer: Any, points: PointSet, centres: Tensor, members: Tensor) -> Tensor | None:
    infers = is_inference(layer)  # which may be under autocast
    if not infers and (layer.mlp.dropout.p or not is_float32(points.features)):
        return None
    members = (members + first_rows(points.xyz, dims=3)).flatten(0, 1)
    distinct = members != members[:, :1]
    distinct[:, 0] = True
    sizes, rows = distinct.sum(1), members[distinct]
    xyz, features = points.xyz.flatten(0, 1), points.features.flatten(0, 1)
    own_centres = centres.flatten(0, 1).repeat_interleave(sizes, dim=0)
    offsets = (xyz.index_select(0, rows) - own_centres) / layer.radius
    pooled = (_infer if infers else _train)(layer, offsets, features, rows, sizes)
    return pooled.unflatten(0, centres.shape[:2])


def _train(layer: Any, offsets: Tensor, features: Tensor, rows: Tensor, sizes: Tensor) -> Tensor:
    counts = offsets.new_ones(len(rows))  # BatchNorm counts the repeats
    counts[sizes.cumsum(0) - sizes] += layer.num_neighbours - sizes
    grouped = torch.cat([offsets, features.index_select(0, rows)], dim=1)
    for linear, norm in zip(layer.mlp.linears, layer.mlp.norms, strict=True):
        grouped = normed(norm, linear(grouped), counts)
    return segment_max(grouped, sizes)


def _infer(layer: Any, offsets: Tensor, features: Tensor, rows: Tensor, sizes: Tensor) -> Tensor:
    (weight, bias), *later = layers = folded(layer.mlp)
    if features.shape[1] < WIDE or not later:
        grouped = torch.cat([offsets, features.index_select(0, rows)], dim=1)
        return _pool_in_pieces(layers, grouped, sizes)
    # The first layer is linear, so each point is projected once, and not once for each ball.
    projected = torch.addmm(bias, features, weight[:, 3:].T).float()
    return _pool_in_pieces(later, place_relu(projected, weight[:, :3].T, rows, offsets), sizes)


def _pool_in_pieces(layers: Sequence[tuple[Tensor, Tensor]], rows: Tensor, sizes: Tensor) -> Tensor:
    """The maximum over each run of `sizes` rows, after these weights and biases."""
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
