"""How 3DETR writes a box."""

import math

import torch
from mmdet3d.registry import TASK_UTILS
from torch import Tensor

from .protocol import BoxCodes, BoxReference


@TASK_UTILS.register_module()
class ThreeDETRBoxCoder:
    """Centre and size as fractions of the scene; yaw as a bin and a residual in half bins.

    Args:
        num_yaw_bins: 0 for axis-aligned boxes. Bin 0 is centred on yaw 0.
        max_offset: How far a centre may lie from its prior's along each axis, in metres.
    """

    def __init__(self, num_yaw_bins: int = 0, max_offset: float = 0.5) -> None:
        self.num_yaw_bins = num_yaw_bins
        self.max_offset = max_offset
        self.oriented = num_yaw_bins > 0
        self.code_widths = {"center": 3, "size": 3}
        if self.oriented:
            self.code_widths |= {"yaw_bin": num_yaw_bins, "yaw_residual": num_yaw_bins}

    def activate(self, outputs: BoxCodes, reference: BoxReference) -> BoxCodes:
        bounds, priors = reference
        offset = (outputs["center"].sigmoid() - 0.5) * (2 * self.max_offset)
        center, size = bounds.to_unit(priors[..., :3] + offset), outputs["size"].sigmoid()
        return outputs | {"center": center, "size": size}

    def encode(self, boxes: Tensor, reference: BoxReference) -> BoxCodes:
        """The yaw terms are zero outside the true bin."""
        bounds = reference.bounds
        codes = {"center": bounds.to_unit(boxes[..., :3]), "size": boxes[..., 3:6] / bounds.extent}
        if self.oriented:
            in_bins = boxes[..., 6] * (self.num_yaw_bins / math.tau)
            nearest = in_bins.round()
            bins = torch.arange(self.num_yaw_bins, device=boxes.device)
            chosen = nearest[..., None] % self.num_yaw_bins == bins
            codes["yaw_bin"] = chosen.to(boxes.dtype)
            codes["yaw_residual"] = chosen * (2 * (in_bins - nearest))[..., None]
        return codes

    def decode(self, codes: BoxCodes, reference: BoxReference) -> Tensor:
        """Yaws run from -pi to pi."""
        bounds, priors = reference
        center, size = bounds.from_unit(codes["center"]), codes["size"] * bounds.extent
        yaw = priors[..., 6:].detach()  # 0, unless boxes are oriented
        if self.oriented:
            chosen = codes["yaw_bin"].argmax(-1, keepdim=True)
            in_bins = chosen + codes["yaw_residual"].gather(-1, chosen) / 2
            yaw = (in_bins * (math.tau / self.num_yaw_bins) + math.pi) % math.tau - math.pi
        return torch.cat([center, size, yaw], dim=-1)
