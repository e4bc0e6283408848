from .color import ChromaticAugment, JitterPointColor, ShiftPointColor
from .crops import RandomBallCrop, RandomVoxelSample
from .cuboid import RandomCuboidCrop
from .loading import DropNonFinitePoints, LoadScan
from .sampling import SeededPointSample

__all__ = [
    "ChromaticAugment",
    "DropNonFinitePoints",
    "JitterPointColor",
    "LoadScan",
    "RandomBallCrop",
    "RandomCuboidCrop",
    "RandomVoxelSample",
    "SeededPointSample",
    "ShiftPointColor",
]
