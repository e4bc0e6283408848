"""Point-cloud and label files. docs/files.md describes the formats."""

from .boxes import Labels
from .cloud import MAX_POINTS, PointCloud
from .frames import UNITS, UP_AXES, Frame
from .label_json import write_labels
from .labels import read_labels
from .reading import SUFFIXES, read_points

__all__ = [
    "MAX_POINTS",
    "SUFFIXES",
    "UNITS",
    "UP_AXES",
    "Frame",
    "Labels",
    "PointCloud",
    "read_labels",
    "read_points",
    "write_labels",
]
