"""Sampling, neighbour search and box geometry. docs/ops.md has the contract."""

from .box_iou import box_giou_3d, box_iou_3d
from .boxes import aligned_hull
from .neighbours import ball_query, gather_points, knn
from .nms import nms_3d
from .points_in_boxes import count_points_in_boxes, points_in_boxes
from .sampling import farthest_point_sample
from .voxels import group_by_voxel

__all__ = [
    "aligned_hull",
    "ball_query",
    "box_giou_3d",
    "box_iou_3d",
    "count_points_in_boxes",
    "farthest_point_sample",
    "gather_points",
    "group_by_voxel",
    "knn",
    "nms_3d",
    "points_in_boxes",
]
