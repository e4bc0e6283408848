from .color import JitterPointColor, ShiftPointColor
from .cuboid import RandomCuboidCrop
from .loading import DropNonFinitePoints, LoadScan
from .sampling import SeededPointSample

__all__ = [
    "DropNonFinitePoints",
    "JitterPointColor",
    "LoadScan",
    "RandomCuboidCrop",
    "SeededPointSample",
    "ShiftPointColor",
]
