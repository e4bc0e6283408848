"""The runner, and its hooks and optimisers."""

from .amp import CpuAmpOptimWrapper
from .muon import MuonAdamW
from .pictures import PictureHook, SavePredictionsHook
from .run_checks import RunChecksHook
from .runner import PointRunner

__all__ = [
    "CpuAmpOptimWrapper",
    "MuonAdamW",
    "PictureHook",
    "PointRunner",
    "RunChecksHook",
    "SavePredictionsHook",
]
