"""mmcv's point ops raise on CPU tensors, and with mmcv-lite on any. Those calls come to us.

Every other call reaches mmcv untouched, and `mmcv._ext` itself is never altered.
"""

import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

from .. import ops
from . import mmcv_kernels
from .mmcv_lite import is_lite

# The modules whose Python code runs on any device, so that only their kernels are missing.
KERNEL_USERS = (
    "ball_query",
    "furthest_point_sample",
    "gather_points",
    "group_points",
    "points_in_boxes",
    "three_interpolate",
    "three_nn",
)


def _routed(original: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def route(*args: Any, **kwargs: Any) -> Any:
        first = next(value for value in (*args, *kwargs.values()) if isinstance(value, Tensor))
        return (ours if first.is_cpu or is_lite() else original)(*args, **kwargs)

    return route


class RoutedExtension:
    """What one of mmcv's modules sees in place of `mmcv._ext`."""

    def __init__(self, extension: Any) -> None:
        self._extension = extension

    def __getattr__(self, name: str) -> Any:
        original = getattr(self._extension, name)
        works_in_mmcv = name == "points_in_boxes_cpu_forward" and not is_lite()
        if works_in_mmcv or not hasattr(mmcv_kernels, name):
            return original
        return _routed(original, getattr(mmcv_kernels, name))


# The Python code of the next four calls torch.cuda, so they are replaced whole.


def _furthest_point_sample(ctx: Any, xyz: Tensor, count: int) -> Tensor:
    return ops.farthest_point_sample(xyz, count).int()


def _knn(
    ctx: Any, k: int, xyz: Tensor, centres: Tensor | None = None, transposed: bool = False
) -> Tensor:
    centres = xyz if centres is None else centres
    if transposed:
        xyz, centres = xyz.mT, centres.mT
    return mmcv_kernels.nearest(xyz, centres, k).mT.int().contiguous()


def _points_in_boxes_all(points: Tensor, boxes: Tensor) -> Tensor:
    return mmcv_kernels.inside(points, boxes).to(torch.int32, memory_format=torch.contiguous_format)


def _points_in_boxes_part(points: Tensor, boxes: Tensor) -> Tensor:
    inside = _points_in_boxes_all(points, boxes)
    # A first column of zeros wins the tie when no box holds the point, which gives -1.
    return torch.nn.functional.pad(inside, (1, 0)).argmax(-1).int() - 1


def _replace_everywhere(name: str, ours: Callable[..., Tensor]) -> None:
    """mmdet3d imports these functions by name, perhaps before we are imported."""
    original = getattr(import_module("mmcv.ops"), name)
    routed = _routed(original, ours)
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith(("mmcv.", "mmdet3d.")) and vars(module).get(name) is original:
            setattr(module, name, routed)


def install() -> None:
    for name in KERNEL_USERS:
        module: Any = import_module(f"mmcv.ops.{name}")
        module.ext_module = RoutedExtension(module.ext_module)
    for function, ours in (
        (
            import_module("mmcv.ops.furthest_point_sample").FurthestPointSampling,
            _furthest_point_sample,
        ),
        (import_module("mmcv.ops.knn").KNN, _knn),
    ):
        function.forward = staticmethod(_routed(function.forward, ours))
    _replace_everywhere("points_in_boxes_all", _points_in_boxes_all)
    _replace_everywhere("points_in_boxes_part", _points_in_boxes_part)
