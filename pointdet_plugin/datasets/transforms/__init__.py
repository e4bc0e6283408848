from .color import ChromaticAugment, JitterPointColor, ShiftPointColor
from .crops import RandomBallCrop, RandomVoxelSample
from .cuboid import RandomCuboidCrop
from .height import AddHeight
from .loading import DropNonFinitePoints, LoadScan
from .sampling import RandomPointSample, SeededPointSample

__all__ = [
    "AddHeight",
    "ChromaticAugment",
    "DropNonFinitePoints",
    "JitterPointColor",
    "LoadScan",
    "RandomBallCrop",
    "RandomCuboidCrop",
    "RandomPointSample",
    "RandomVoxelSample",
    "SeededPointSample",
    "ShiftPointColor",
]
