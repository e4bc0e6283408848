"""The registered model parts."""

from . import assigners, backbones, coders, heads, losses
from .detector import SetDetector3D
from .predictions import BoxPredictions

__all__ = ["BoxPredictions", "SetDetector3D", "assigners", "backbones", "coders", "heads", "losses"]
