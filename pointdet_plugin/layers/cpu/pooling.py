"""Max-pooling over nearest neighbours.

The layer before it is linear, so each point is projected once, and not once for each centre.
"""

from typing import Any

from torch import Tensor

from ...ops.point_attention import pool, relate
from ...ops.pooling import segment_max
from ..neighbourhood import Neighbourhood
from .norm import folded, normed
from .rule import is_float32, is_inference


def _takes(features: Tensor, near: Neighbourhood) -> bool:
    return is_float32(features) and not near.displacements.requires_grad


def pool_block(layer: Any, features: Tensor, near: Neighbourhood) -> Tensor | None:
    if not _takes(features, near):
        return None
    return pool(layer.neighbour(features), layer.position.weight.T / layer.unit, *near)


def pool_transition(layer: Any, features: Tensor, near: Neighbourhood) -> Tensor | None:
    if not _takes(features, near) or layer.mlp.dropout.p:
        return None

    def projected(weight: Tensor) -> tuple[Tensor, Tensor]:
        return features @ weight.T[3:], weight.T[:3] / layer.unit

    norm, weight = layer.mlp.norms[0], layer.mlp.linears[0].weight
    if layer.pool_first:
        return normed(norm, pool(*projected(weight), *near))
    if is_inference(layer):
        ((weight, bias),) = folded(layer.mlp)
        return pool(*projected(weight), *near).add_(bias).relu_()
    placed = relate(*projected(weight), *near, features.new_zeros(len(near.indices), len(weight)))
    sizes = near.indices.new_full((len(placed),), placed.shape[1])
    return segment_max(normed(norm, placed).flatten(0, 1), sizes)
