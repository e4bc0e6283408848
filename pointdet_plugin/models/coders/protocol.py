"""What every box coder is given, and must do."""

from typing import NamedTuple, Protocol

from torch import Tensor

from ...layers import SceneBounds

BoxCodes = dict[str, Tensor]  # the terms that a box coder writes a box in, each (..., Q, width)


class BoxReference(NamedTuple):
    """What codes are relative to."""

    bounds: SceneBounds
    priors: Tensor  # (..., B, Q, 7): the box that each query starts from


class BoxCoder(Protocol):
    oriented: bool  # if not, every yaw is 0
    code_widths: dict[str, int]

    def activate(self, outputs: BoxCodes, reference: BoxReference) -> BoxCodes:
        """Turn a network's unbounded outputs into codes."""

    def encode(self, boxes: Tensor, reference: BoxReference) -> BoxCodes:
        """Write (..., B, Q, 7) boxes as codes."""

    def decode(self, codes: BoxCodes, reference: BoxReference) -> Tensor:
        """Read (..., B, Q, 7) boxes from codes."""
