"""Point Transformer's way of cutting a room down to a training sample."""

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet3d.registry import TRANSFORMS

from ...ops import group_by_voxel, knn
from .selection import Sample, select_points


@TRANSFORMS.register_module()
class RandomVoxelSample(BaseTransform):
    """Keeps one random point of each voxel."""

    def __init__(self, voxel_size: float) -> None:
        self.voxel_size = voxel_size

    def transform(self, results: Sample) -> Sample:
        voxels = group_by_voxel(results["points"].coord, self.voxel_size)
        turns = torch.from_numpy(np.random.randint(voxels.counts.numpy()))
        return select_points(results, voxels.pick(turns).numpy())


@TRANSFORMS.register_module()
class RandomBallCrop(BaseTransform):
    """Keeps the `max_points` points nearest to a random one."""

    def __init__(self, max_points: int) -> None:
        self.max_points = max_points

    def transform(self, results: Sample) -> Sample:
        xyz = results["points"].coord
        if len(xyz) <= self.max_points:
            return results
        centre = xyz[np.random.randint(len(xyz))]
        return select_points(results, knn(xyz, centre[None], self.max_points)[0].numpy())
