"""Repeatable point sampling."""

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet3d.registry import TRANSFORMS

from .selection import Sample, select_points


@TRANSFORMS.register_module()
class SeededPointSample(BaseTransform):
    """`PointSample` for evaluation: a scan always gives the same points, in any run or worker.

    A scan that is too small keeps every point, and repeats some.
    """

    def __init__(self, num_points: int, seed: int = 0) -> None:
        self.num_points = num_points
        self.seed = seed

    def transform(self, results: Sample) -> Sample:
        # RandomState, because NumPy promises its stream across releases.
        order = np.random.RandomState(self.seed).permutation(len(results["points"]))
        return select_points(results, np.resize(order, self.num_points))
