"""The registered model parts."""

from ..compat import import_stack

import_stack()

from . import assigners, backbones, coders, heads, losses
from .classifier import PointClassifier
from .detector import SetDetector3D
from .predictions import BoxPredictions
from .segmentor import PointSegmentor

__all__ = [
    "BoxPredictions",
    "PointClassifier",
    "PointSegmentor",
    "SetDetector3D",
    "assigners",
    "backbones",
    "coders",
    "heads",
    "losses",
]
