"""Whole tasks, callable from Python."""

from .conversion import convert_checkpoint
from .custom_data import create_custom_data
from .detector import Detections, Detector, Segmentation
from .votenet_data import create_votenet_data

__all__ = [
    "Detections",
    "Detector",
    "Segmentation",
    "convert_checkpoint",
    "create_custom_data",
    "create_votenet_data",
]
