"""How PointDet writes a box: as a change to a prior box, in that box's axes and sizes."""

import torch
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from ...ops.boxes import rotate_z
from ...ops.transfers import constant
from .protocol import BoxCodes, BoxReference

MAX_SHIFT = 3.0  # prior sizes; a target further off would swamp the loss
MAX_GROWTH = 5.0  # as a logarithm
MIN_SIZE = 1e-4


def _direction(angle: Tensor) -> Tensor:
    return torch.cat([angle.cos(), angle.sin()], dim=-1)


def _spread_and_stretch(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Half the sum and half the difference of the logarithms of dx and dy."""
    log_dx, log_dy = boxes[..., 3:5].clamp(min=MIN_SIZE).log().split(1, dim=-1)
    return (log_dx + log_dy) / 2, (log_dx - log_dy) / 2


def encode_relative(boxes: Tensor, priors: Tensor, oriented: bool) -> BoxCodes:
    """Write (..., 7) boxes as codes."""
    shift = boxes[..., :3] - priors[..., :3]
    shift = rotate_z(shift, -priors[..., 6:]) if oriented else shift
    center = (shift / priors[..., 3:6]).clamp(-MAX_SHIFT, MAX_SHIFT)
    growth = (boxes[..., 3:6].clamp(min=MIN_SIZE) / priors[..., 3:6]).log()
    if not oriented:
        return {"center": center, "size": growth}
    turn, no_turn = boxes[..., 6:] - priors[..., 6:], constant([1, 0], boxes)
    stretch = _spread_and_stretch(boxes)[1] * _direction(2 * turn)
    stretch = stretch - _spread_and_stretch(priors)[1] * no_turn
    size = torch.cat([growth[..., :2].mean(-1, keepdim=True), stretch, growth[..., 2:]], dim=-1)
    return {"center": center, "size": size, "yaw": _direction(4 * turn) - no_turn}


def decode_relative(codes: BoxCodes, priors: Tensor, oriented: bool) -> Tensor:
    """Read (..., 7) boxes from codes."""
    shift, yaw = codes["center"] * priors[..., 3:6], priors[..., 6:]
    growth = codes["size"].clamp(-MAX_GROWTH, MAX_GROWTH)
    if oriented:
        shift = rotate_z(shift, yaw)
        spread, along, across, height = growth.split(1, dim=-1)
        prior_stretch = _spread_and_stretch(priors)[1]
        along = along + prior_stretch
        # The stretch's square also points at four times the turn, and is surer if long.
        cos, sin = codes["yaw"].split(1, dim=-1)
        turn = torch.atan2(sin + 2 * along * across, 1 + cos + along**2 - across**2) / 4
        change = along * (2 * turn).cos() + across * (2 * turn).sin() - prior_stretch
        growth, yaw = torch.cat([spread + change, spread - change, height], dim=-1), yaw + turn
    sizes = (priors[..., 3:6] * growth.exp()).clamp(min=MIN_SIZE)
    return torch.cat([priors[..., :3] + shift, sizes, yaw], dim=-1)


@TASK_UTILS.register_module()
class RelativeBoxCoder:
    """Codes of zero give the prior itself.

    A box that is turned by a quarter, with dx and dy swapped, is the same box and has the same
    codes, so no yaw makes them jump. Its stretch is therefore a vector at twice the yaw, and its
    axes, which a square needs, are a vector at four times the yaw. It has no front.
    """

    def __init__(self, oriented: bool = False) -> None:
        self.oriented = oriented
        self.code_widths = (
            {"center": 3, "size": 4, "yaw": 2} if oriented else {"center": 3, "size": 3}
        )

    def activate(self, outputs: BoxCodes, reference: BoxReference) -> BoxCodes:
        return outputs

    def encode(self, boxes: Tensor, reference: BoxReference) -> BoxCodes:
        return encode_relative(boxes, reference.priors, self.oriented)

    def decode(self, codes: BoxCodes, reference: BoxReference) -> Tensor:
        return decode_relative(codes, reference.priors, self.oriented)
