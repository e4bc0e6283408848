"""Turns prepared points into a model's batch."""

from typing import Any

import numpy as np
from mmdet3d.registry import TRANSFORMS
from mmdet3d.structures import Box3DMode, DepthInstance3DBoxes
from mmengine.dataset import Compose, pseudo_collate

from ..datasets.transforms import LoadScan
from ..scans import ModelInput


class _LoadArray(LoadScan):
    def _load_points(self, pts_filename: Any) -> np.ndarray:
        return pts_filename


class ScanPipeline:
    """Gives (N, 6) points their features, as a batch of one."""

    def __init__(self, expected: ModelInput) -> None:
        self._load = _LoadArray(
            "DEPTH", 6, list(expected.columns), expected.shift_height, expected.use_color
        )
        pack = {"type": "Pack3DDetInputs", "keys": ["points"]}
        self._steps = Compose([TRANSFORMS.build(step) for step in (*expected.steps, pack)])

    def __call__(self, points: np.ndarray) -> dict[str, Any]:
        loaded = self._load({"lidar_points": {"lidar_path": points}})["points"]
        sample = {"box_type_3d": DepthInstance3DBoxes, "box_mode_3d": Box3DMode.DEPTH}
        return pseudo_collate([self._steps(sample | {"points": loaded})])
