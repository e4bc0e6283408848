"""Vector attention without the (N, K, C) keys, values and encodings."""

from typing import Any

from torch import Tensor
from torch.nn import functional

from ...ops.point_attention import aggregate, relate, relate_narrowly
from ..neighbourhood import Neighbourhood
from ..recompute import recomputed
from .norm import as_affine, folded, normed
from .rule import is_float32, is_inference


def attend(layer: Any, features: Tensor, neighbourhood: Neighbourhood) -> Tensor | None:
    is_official = layer.mode == "vector" and layer.position_in_weights and layer.position_in_values
    if not (is_official and is_float32(features)):
        return None
    return (_infer if is_inference(layer) else _train)(layer, features, neighbourhood)


def _train(layer: Any, features: Tensor, neighbourhood: Neighbourhood) -> Tensor:
    encode, weighting = layer.position.out, layer.weighting
    near = (
        encode.weight.T,
        neighbourhood.indices,
        layer.position.hidden(neighbourhood.displacements),
    )

    def narrowed(*inputs: Tensor) -> Tensor:
        return weighting.linears[0](normed(layer.relation_norm, relate(*inputs)))

    # The relations are quick to make again, and would be half of a network's memory.
    inputs = layer.key(features), *near, layer.query(features) - encode.bias
    narrow_rows = recomputed(layer.relation_norm, *inputs, call=narrowed)
    weights = weighting.out(weighting.dropout(normed(weighting.norms[0], narrow_rows))).softmax(1)
    return aggregate(layer.value(features), *near, weights).add_(encode.bias)  # weights sum to 1


def _infer(layer: Any, features: Tensor, neighbourhood: Neighbourhood) -> Tensor:
    """With BatchNorm folded in, and no (N, K, C) tensor at all."""
    (lift,), (narrow,) = folded(layer.position), folded(layer.weighting)
    scale, shift = as_affine(layer.relation_norm)
    encode = layer.position.out
    hidden = functional.linear(neighbourhood.displacements, *lift).relu_()  # (N, K, 3)
    # Scale and shift apply to keys, queries and encodings before they meet.
    keys = functional.linear(features, layer.key.weight * scale[:, None])
    offset = (layer.query.bias - layer.key.bias - encode.bias) * scale - shift
    queries = functional.linear(features, layer.query.weight * scale[:, None], offset)
    values = functional.linear(features, layer.value.weight, layer.value.bias + encode.bias)
    basis, near = encode.weight.T, (neighbourhood.indices, hidden)
    narrowed = relate_narrowly(keys, basis * scale, *near, queries, narrow[0])
    logits = layer.weighting.out(narrowed.add_(narrow[1]).relu_())
    return aggregate(values, basis, *near, logits.softmax(dim=1))
