"""The heights at which a scan has level surfaces, and how its points spread over height."""

from typing import NamedTuple

import numpy as np

from .patches import Patches

HALF_THICKNESS = 0.07  # of a level; a step is higher than twice that
MIN_AREA = 0.04
MAX_LEVELS = 200


class Level(NamedTuple):
    height: float
    area: float


def find_levels(patches: Patches) -> list[Level]:
    """From the lowest up."""
    level = patches.level()
    level = level.where(level.heights.argsort())
    heights, left, found = level.heights, level.areas.copy(), []
    starts, stops = (heights.searchsorted(heights + side * HALF_THICKNESS) for side in (-1, 1))
    for _ in range(min(MAX_LEVELS, len(left))):
        sums = np.append(0, left.cumsum())
        best = (sums[stops] - sums[starts]).argmax()
        rows = np.s_[starts[best] : stops[best]]
        if (area := left[rows].sum()) < MIN_AREA:
            break
        found.append(Level(float(heights[rows] @ left[rows] / area), float(area)))
        left[rows] = 0
    return sorted(found)


class Profile:
    """Counts points by height."""

    def __init__(self, heights: np.ndarray, counts: np.ndarray) -> None:
        order = heights.argsort()
        self._heights, self._sums = heights[order], np.append(0, counts[order].cumsum())

    def count(self, low: float, high: float) -> float:
        first, last = self._sums[self._heights.searchsorted((low, high))]
        return float(last - first)

    def rate(self, low: float, high: float) -> float:
        """Points for each metre of height."""
        return self.count(low, high) / (high - low)
