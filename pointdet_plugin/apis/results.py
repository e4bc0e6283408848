"""What a `Detector` gives."""

from typing import NamedTuple

import numpy as np

from ..scans import Preparation
from ..scans.placement import box_corners


class Detections(NamedTuple):
    """Best first, in the input's own frame and units."""

    boxes: np.ndarray  # (K, 7) float64
    scores: np.ndarray  # (K,)
    labels: np.ndarray  # (K,)
    names: np.ndarray  # (K,) each box's class
    rotations: np.ndarray  # (K, 3, 3) its yaw, and then the scan's tilt
    preparation: Preparation

    @property
    def corners(self) -> np.ndarray:
        """(K, 8, 3), which are exact in a tilted scan too."""
        return box_corners(self.boxes, self.rotations)

    def above(self, score: float) -> "Detections":
        kept = self.scores >= score
        boxes, scores, labels, names, rotations = (part[kept] for part in self[:5])
        return Detections(boxes, scores, labels, names, rotations, self.preparation)


class Segmentation(NamedTuple):
    labels: np.ndarray  # one for each row of the input; -1 where it was not finite, or no return
    classes: np.ndarray
    preparation: Preparation

    @property
    def names(self) -> np.ndarray:
        return np.append(self.classes, "")[self.labels]
