"""A scene with its labels, as data sets store it."""

from typing import NamedTuple

import numpy as np


class Scan(NamedTuple):
    points: np.ndarray  # (N, 6) float32: xyz, then colour
    boxes: np.ndarray  # (K, 7) float32
    labels: np.ndarray  # (K,)
    point_labels: np.ndarray | None = None  # (N,)
    point_instances: np.ndarray | None = None  # (N,) the box's number, counted from 1, or 0
