"""mmdet3d cannot be imported without `mmcv._ext`, the compiled module that mmcv-lite lacks."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NoReturn

import torch
from torch import Tensor

from ..ops import box_iou_3d

NO_OP = (
    "mmcv's compiled op `{name}` is not in mmcv-lite, and pointdet_plugin does not supply it. "
    "To install full mmcv, run `pip uninstall mmcv-lite`, `pip install 'setuptools<80'` and "
    "`pip install --no-build-isolation mmcv==2.1.0`. That needs a C++ compiler."
)


class LiteExtension(ModuleType):
    """Stands in for `mmcv._ext`: it has every op, and those we do not supply raise when called."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("_"):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> NoReturn:
            raise NotImplementedError(NO_OP.format(name=name))

        return missing

    @staticmethod
    def box_iou_rotated(a: Tensor, b: Tensor, out: Tensor, mode_flag: int, aligned: bool) -> None:
        """IoU, or IoF if `mode_flag` is 1, of (x, y, w, h, angle) rows. IndoorMetric needs it."""
        overlap = box_iou_3d(_unit_prisms(a), _unit_prisms(b), paired=aligned)
        if mode_flag == 1:
            area_a, area_b = a[:, 2] * a[:, 3], b[:, 2] * b[:, 3]
            area_a = area_a if aligned else area_a[:, None]
            overlap = overlap * (area_a + area_b) / (1 + overlap) / area_a.clamp(min=1e-14)
        out.copy_(overlap.detach().view_as(out))


def _unit_prisms(rectangles: Tensor) -> Tensor:
    x, y, width, height, angle = rectangles.detach().unbind(-1)
    return torch.stack([x, y, torch.zeros_like(x), width, height, torch.ones_like(x), angle], -1)


def is_lite() -> bool:
    return isinstance(import_module("mmcv._ext"), LiteExtension)


def install() -> None:
    if find_spec("mmcv._ext") is None:
        extension = LiteExtension("mmcv._ext")
        extension.__spec__ = ModuleSpec("mmcv._ext", loader=None)
        sys.modules["mmcv._ext"] = extension
