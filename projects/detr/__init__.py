"""DETR for images. Importing this registers it in `mmdet.registry`."""

import pointdet_plugin  # noqa: F401  (first: with mmcv-lite, mmdet's models need it)

from .model import ImageDETR

__all__ = ["ImageDETR"]
