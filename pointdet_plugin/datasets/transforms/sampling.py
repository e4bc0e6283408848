"""Sampling a fixed number of points."""

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet3d.registry import TRANSFORMS

from ...scans.density import surface_area
from ...scans.model_input import ROOM_VOXEL
from .selection import Sample, select_points


@TRANSFORMS.register_module()
class RandomPointSample(BaseTransform):
    """Draws the rows that `PointSample` does, in a fraction of its time."""

    def __init__(self, num_points: int) -> None:
        self.num_points = num_points

    def transform(self, results: Sample) -> Sample:
        count = len(results["points"])
        rows = np.random.choice(count, self.num_points, replace=count < self.num_points)
        return select_points(results, rows)


@TRANSFORMS.register_module()
class SeededPointSample(BaseTransform):
    """`PointSample` for evaluation: a scan always gives the same points, in any run or worker.

    A scan that is too small keeps every point, and repeats some.
    With `min_density`, a large scan keeps that many points on each square metre, if it has them.
    Scenes then differ in size, so use a batch size of 1.
    """

    def __init__(self, num_points: int, seed: int = 0, min_density: float = 0.0) -> None:
        self.num_points = num_points
        self.seed = seed
        self.min_density = min_density

    def transform(self, results: Sample) -> Sample:
        points, count = results["points"], self.num_points
        if self.min_density:
            area = surface_area(points.coord.numpy(), ROOM_VOXEL)
            count = max(count, min(round(area * self.min_density), len(points)))
        # RandomState, because NumPy promises its stream across releases.
        order = np.random.RandomState(self.seed).permutation(len(points))
        return select_points(results, np.resize(order, count))
