"""What a head hands to its criterion and its post-processing."""

from typing import NamedTuple

from torch import Tensor

from ..layers import SceneBounds

BoxCodes = dict[str, Tensor]  # the terms that a box coder writes a box in, each (..., Q, width)


class BoxPredictions(NamedTuple):
    """One prediction for each of L decoder layers, B scenes and Q queries."""

    logits: Tensor  # (L, B, Q, classes + 1); the last one is "no object"
    boxes: Tensor  # (L, B, Q, 7)
    codes: BoxCodes
    bounds: SceneBounds
