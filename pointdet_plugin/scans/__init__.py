"""From a raw cloud to network inputs, and results back, in NumPy. See docs/scans.md."""

from .model_input import ModelInput
from .preparation import Preparation
from .prepared import Piece, PreparedScan
from .readings import prepare

__all__ = ["ModelInput", "Piece", "Preparation", "PreparedScan", "prepare"]
