"""Small helpers on (x, y, z, dx, dy, dz, yaw) boxes."""

import torch
from torch import Tensor

from .checks import check_rows


def to_frames(boxes: Tensor) -> Tensor:
    """Give (..., 8): centre, half sizes, then the cosine and sine of the yaw."""
    yaw = boxes[..., 6:]
    return torch.cat([boxes[..., :3], boxes[..., 3:6].abs() / 2, yaw.cos(), yaw.sin()], dim=-1)


def aligned_hull(boxes: Tensor) -> Tensor:
    """The smallest box with yaw 0 around each (..., 7) box."""
    check_rows("boxes", boxes, 7, dims=None)
    x, y, z, dx, dy, dz, yaw = boxes.unbind(-1)
    cos, sin = yaw.cos().abs(), yaw.sin().abs()
    sizes = (dx * cos + dy * sin, dx * sin + dy * cos, dz)
    return torch.stack([x, y, z, *sizes, torch.zeros_like(yaw)], dim=-1)


def rotate_z(xyz: Tensor, yaw: Tensor) -> Tensor:
    """Turn (..., 3) vectors about z by (..., 1) yaws."""
    x, y, z = xyz.split(1, dim=-1)
    cos, sin = yaw.cos(), yaw.sin()
    return torch.cat(torch.broadcast_tensors(x * cos - y * sin, x * sin + y * cos, z), dim=-1)
