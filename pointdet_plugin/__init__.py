"""Transformers for indoor point clouds. Importing this registers them in `mmdet3d.registry`."""

from . import compat  # isort: skip  (first: with mmcv-lite, mmdet3d cannot be imported without it)
from . import datasets, engine, evaluation, io, models
from .apis import Detector
from .shipped_configs import config_path
from .version import __version__

__all__ = [
    "Detector",
    "__version__",
    "compat",
    "config_path",
    "datasets",
    "engine",
    "evaluation",
    "io",
    "models",
]
