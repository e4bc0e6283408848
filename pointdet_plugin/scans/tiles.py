"""Cuts a scan of any size into pieces like a model's training scenes."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

POINTS_JUDGED = 200_000
SLACK = 0.1  # of the overlap: both tiles claim a box on their border, or each might leave it


def bounds(xyz: np.ndarray) -> np.ndarray:
    """(2, 3): the lowest corner and the highest, without stray points."""
    return np.percentile(xyz[:: len(xyz) // POINTS_JUDGED + 1], (0.2, 99.8), axis=0)


def floor_centre(xyz: np.ndarray) -> np.ndarray:
    low, high = bounds(xyz)
    return np.array([*(low + high)[:2] / 2, low[2]])


def central_point(points: np.ndarray) -> np.ndarray:
    """The one nearest their median, which itself may lie in empty space."""
    return points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()]


class Tile(NamedTuple):
    rows: np.ndarray  # its points, in their first order
    own: np.ndarray  # for each of those, whether it lies in the core
    core: np.ndarray  # (2, 2): lowest x and y, then highest. The cores do not overlap
    slack: float

    def claims(self, boxes: np.ndarray) -> np.ndarray:
        low, high = self.core[0] - self.slack, self.core[1] + self.slack
        return ((boxes[:, :2] >= low) & (boxes[:, :2] <= high)).all(axis=1)


def tiles(xyz: np.ndarray, size: float, overlap: float, min_points: int = 1) -> Iterator[Tile]:
    """Overlapping squares of at most `size`, wherever there are points. A small scan is one."""
    low, high = bounds(xyz)[:, :2]
    extent = high - low
    counts = np.where(extent <= size, 1, np.ceil((extent + overlap / 2) / (size - overlap)))
    step = np.where(counts == 1, size + overlap, (extent + overlap / 2) / counts)
    start = (low + high - counts * step) / 2
    cells = np.floor((xyz[:, :2] - start) / step).clip(-(2**20), 2**20).astype(np.int64)
    keys = cells[:, 0] * 2**22 + cells[:, 1]
    order = keys.argsort(kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    members = {tuple(cells[rows[0]].tolist()): rows for rows in groups}
    min_points = min(min_points, max(map(len, groups)))

    for (x, y), own_rows in members.items():
        if len(own_rows) >= min_points:
            core = start + step * np.array([(x, y), (x + 1, y + 1)])
            around = product((x - 1, x, x + 1), (y - 1, y, y + 1))
            rows = np.sort(np.concatenate([members[cell] for cell in around if cell in members]))
            own = keys[rows] == keys[own_rows[0]]
            near = np.abs(xyz[rows, :2] - core.mean(0)) <= (step + overlap) / 2
            kept = own | near.all(axis=1)
            yield Tile(rows[kept], own[kept], core, SLACK * overlap)
