"""The runner, and its hooks and optimisers."""

from ..compat import import_stack

import_stack()

from .amp import CpuAmpOptimWrapper
from .checkpoint_hook import SafeCheckpointHook
from .loop import ResumableLoop
from .muon import MuonAdamW
from .pictures import PictureHook
from .predictions import SavePredictionsHook
from .run_checks import RunChecksHook
from .runner import PointRunner
from .visualizer import ScanVisualizer

__all__ = [
    "CpuAmpOptimWrapper",
    "MuonAdamW",
    "PictureHook",
    "PointRunner",
    "ResumableLoop",
    "RunChecksHook",
    "SafeCheckpointHook",
    "SavePredictionsHook",
    "ScanVisualizer",
]
