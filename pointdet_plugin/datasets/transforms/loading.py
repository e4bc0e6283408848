"""Reading scans, with errors that name the file."""

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet3d.datasets.transforms import LoadPointsFromFile
from mmdet3d.registry import TRANSFORMS

from .selection import Sample, select_points


@TRANSFORMS.register_module()
class LoadScan(LoadPointsFromFile):
    """`LoadPointsFromFile`, which refuses an empty or cut-off file by name."""

    def _load_points(self, pts_filename: str) -> np.ndarray:
        try:
            points = super()._load_points(pts_filename).reshape(-1, self.load_dim)
        except ValueError as error:
            raise ValueError(
                f"{pts_filename} is not whole rows of load_dim={self.load_dim} float32 values"
            ) from error
        if len(points) == 0:
            raise ValueError(f"{pts_filename} holds no points")
        return points


@TRANSFORMS.register_module()
class DropNonFinitePoints(BaseTransform):
    """Drops the points that hold NaN or infinity. Put it after any per-point labels are loaded."""

    def transform(self, results: Sample) -> Sample:
        finite = np.isfinite(results["points"].tensor.numpy())
        if finite.all():
            return results
        rows = np.flatnonzero(finite.all(axis=1))
        if len(rows) == 0:
            path = results.get("lidar_points", {}).get("lidar_path", "the scan")
            raise ValueError(f"{path} holds no finite points")
        return select_points(results, rows)
