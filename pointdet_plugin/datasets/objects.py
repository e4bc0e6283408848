"""What classification datasets share."""

from typing import Any

import numpy as np
from mmdet3d.structures import DepthPoints
from mmengine.dataset import BaseDataset


class ObjectDataset(BaseDataset):
    """Hands the pipeline a `gt_label`, and an object's first `num_points` in the unit ball."""

    def __init__(self, num_points: int = 1024, **kwargs: Any) -> None:
        self.num_points = num_points
        super().__init__(**kwargs)

    def read_points(self, info: dict[str, Any]) -> np.ndarray:
        """(N, 3 + F) points."""
        raise NotImplementedError

    def prepare_data(self, idx: int) -> Any:
        info = self.get_data_info(idx)
        points = self.read_points(info)[: self.num_points].astype(np.float32)
        points[:, :3] -= points[:, :3].mean(axis=0)
        points[:, :3] /= np.linalg.norm(points[:, :3], axis=1).max() or 1
        return self.pipeline(info | {"points": DepthPoints(points, points_dim=points.shape[1])})
