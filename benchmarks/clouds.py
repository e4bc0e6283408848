"""The inputs: rooms, and clouds that are unlike them."""

from functools import cache

import numpy as np
import torch
from mmdet3d.structures import Det3DDataSample, PointData
from mmengine.structures import InstanceData

from pointdet_plugin.io import read_points
from pointdet_plugin.io.scan import Scan
from pointdet_plugin.structures import depth_boxes
from pointdet_plugin.synthesis import generate_room

SCANNED = 50_000  # a larger room repeats these points, each moved a little


@cache
def _room(seed: int, count: int) -> Scan:
    room = generate_room(seed, min(count, SCANNED))
    rows = np.resize(np.arange(len(room.points)), count)
    points = room.points[rows]
    points[SCANNED:, :3] += np.random.default_rng(seed).normal(0, 0.02, points[SCANNED:, :3].shape)
    return room._replace(points=points, point_labels=room.point_labels[rows] % 13)


class Scans:
    """Rooms by seed. A file gives the points alone; the labels are always a generated room's."""

    def __init__(self, path: str | None) -> None:
        self.cloud = path and read_points(path)

    def __call__(self, seed: int, count: int) -> Scan:
        if not self.cloud:
            return _room(seed, count)
        rows = np.random.default_rng(seed).permutation(len(self.cloud.xyz))[:count]
        xyz = self.cloud.xyz[rows] - self.cloud.xyz.min(0)
        rgb = np.zeros_like(xyz) if self.cloud.rgb is None else self.cloud.rgb[rows]
        return _room(seed, len(rows))._replace(points=np.hstack([xyz, rgb]).astype("f4"))


def as_sample(scan: Scan) -> Det3DDataSample:
    sample = Det3DDataSample()
    sample.gt_instances_3d = InstanceData(
        bboxes_3d=depth_boxes(torch.from_numpy(scan.boxes)), labels_3d=torch.from_numpy(scan.labels)
    )
    sample.gt_pts_seg = PointData(pts_semantic_mask=torch.from_numpy(scan.point_labels))
    return sample


def _sweep(rng: np.random.Generator, count: int) -> np.ndarray:
    """A 64-beam lidar, 1.8 m above a street."""
    pitch, heading = (
        np.radians(rng.integers(64, size=count) * 0.42 - 25),
        rng.uniform(0, 6.28, count),
    )
    rays = np.column_stack([np.cos(heading), np.sin(heading), np.tan(pitch)])
    to_ground = np.where(rays[:, 2] < 0, -1.8 / rays[:, 2], np.inf)
    reach = np.minimum(np.minimum(to_ground, 12 / np.abs(rays[:, 1])), 80)
    return rays * (reach + rng.normal(0, 0.02, count))[:, None]


def unusual(room: np.ndarray) -> dict[str, np.ndarray]:
    """(N, 3) float32 clouds of the room's size, the first of which is the room."""
    rng, count = np.random.default_rng(0), len(room)
    spread = np.where(rng.random((count, 1)) < 0.01, 1000, 0.05)
    kinds = {
        "Room": room,
        "Single view": generate_room(3, count, single_view=True).points[:, :3],
        "Outdoor sweep": _sweep(rng, count),
        "Heavy duplicates": room[rng.integers(count // 40, size=count)],
        "Plane": rng.random((count, 3)) * (6, 6, 0),
        "Line": rng.random((count, 3)) * (6, 0, 0),
        "Cluster with far outliers": rng.normal(0, spread, (count, 3)),
    }
    return {name: np.ascontiguousarray(xyz, np.float32) for name, xyz in kinds.items()}
