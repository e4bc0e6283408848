"""What is drawn over a scan, and in which colours."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ..scans.placement import box_corners, rotation_z

EDGES = [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]
# tab20's strong colours, then its pale ones.
PALETTE = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])[:, :3]
BACKGROUND = "#14171c"
DARKEST = 0.22  # black points would vanish in the background


class Panel(NamedTuple):
    title: str
    classes: Sequence[str]
    boxes: np.ndarray = np.zeros((0, 7))
    labels: np.ndarray = np.zeros(0, np.int64)  # (K,)
    scores: np.ndarray | None = None  # (K,)
    point_labels: np.ndarray | None = None  # (N,); any outside the classes are unlabelled

    def above(self, score: float) -> "Panel":
        if self.scores is None:
            return self
        kept = self.scores >= score
        return self._replace(
            boxes=self.boxes[kept], labels=self.labels[kept], scores=self.scores[kept]
        )

    def captions(self) -> list[str]:
        names = [self.classes[label] for label in self.labels]
        if self.scores is None:
            return names
        return [f"{name} {score:.2f}" for name, score in zip(names, self.scores, strict=True)]

    def point_colors(self, xyz: np.ndarray, rgb: np.ndarray | None) -> np.ndarray:
        """(N, 3) from 0 to 1: by class, or else the scan's own, or else by height."""
        if self.point_labels is not None:
            known = (self.point_labels >= 0) & (self.point_labels < len(self.classes))
            return np.where(known[:, None], class_colors(self.point_labels), DARKEST)
        if rgb is None:
            low, high = np.percentile(xyz[:, 2], (1, 99))
            rgb = colormaps["viridis"]((xyz[:, 2] - low) / max(high - low, 1e-9))[:, :3]
        return DARKEST + (0.9 - DARKEST) * rgb


def class_colors(labels: np.ndarray) -> np.ndarray:
    return PALETTE[labels % len(PALETTE)]


def hex_colors(class_count: int) -> list[str]:
    return [to_hex(color) for color in class_colors(np.arange(class_count))]


def box_edges(boxes: np.ndarray) -> np.ndarray:
    """(K, 12, 2, 3): both ends of each edge."""
    boxes = boxes.astype(float)
    return box_corners(boxes, rotation_z(boxes[:, 6]))[:, EDGES]
