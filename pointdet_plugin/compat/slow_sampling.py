"""`PointSample` spends its time turning a `range` into an array. This draws the same rows."""

from functools import wraps
from typing import Any

import numpy as np
from mmdet3d.datasets.transforms import PointSample

from ..structures import points_at


def install() -> None:
    sample = PointSample._points_random_sampling

    @wraps(sample)
    def sample_quickly(
        self: PointSample,
        points: Any,
        num_samples: int | float,
        sample_range: float | None = None,
        replace: bool = False,
        return_choices: bool = False,
    ) -> Any:
        if sample_range is not None or isinstance(num_samples, float):
            return sample(self, points, num_samples, sample_range, replace, return_choices)
        rows = np.random.choice(len(points), num_samples, replace or len(points) < num_samples)
        return (points_at(points, rows), rows) if return_choices else points_at(points, rows)

    PointSample._points_random_sampling = sample_quickly
