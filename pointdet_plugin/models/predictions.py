"""What a head hands to its criterion."""

from typing import NamedTuple

from torch import Tensor

from ..layers import SceneBounds
from .coders import BoxCodes, BoxReference


class BoxPredictions(NamedTuple):
    """One prediction for each of L decoder layers, B scenes and Q queries."""

    logits: Tensor  # (L, B, Q, classes), and in 3DETR one more, for "no object"
    boxes: Tensor  # (L, B, Q, 7)
    codes: BoxCodes
    bounds: SceneBounds
    priors: Tensor  # (L, B, Q, 7) the boxes that these started from

    @property
    def reference(self) -> BoxReference:
        return BoxReference(self.bounds, self.priors)
