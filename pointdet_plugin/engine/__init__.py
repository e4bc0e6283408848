"""Hooks and optimisers for the runner."""

from .muon import MuonAdamW
from .pictures import PictureHook, SavePredictionsHook
from .run_checks import RunChecksHook

__all__ = ["MuonAdamW", "PictureHook", "RunChecksHook", "SavePredictionsHook"]
