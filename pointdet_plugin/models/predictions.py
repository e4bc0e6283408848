"""What a head hands to its criterion and its post-processing."""

from typing import Any, NamedTuple

from torch import Tensor

from ..layers import SceneBounds

BoxCodes = dict[str, Tensor]  # the terms that a box coder writes a box in, each (..., Q, width)


class BoxPredictions(NamedTuple):
    """One prediction for each of L decoder layers, B scenes and Q queries."""

    logits: Tensor  # (L, B, Q, classes), and in 3DETR one more, for "no object"
    boxes: Tensor  # (L, B, Q, 7)
    codes: BoxCodes
    bounds: SceneBounds
    priors: Tensor | None = None  # (L, B, Q, 7) boxes that were refined into these, if any

    @property
    def reference(self) -> Any:
        """What the codes are relative to."""
        return self.bounds if self.priors is None else self.priors
