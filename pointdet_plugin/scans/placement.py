"""Moves points and boxes between a file's frame and the level one, in metres near 0."""

from typing import NamedTuple

import numpy as np

from ..io import Frame

FAR = 1e9  # keeps the few absurd points within float32
SIGNS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


def rotation_z(yaw: float | np.ndarray) -> np.ndarray:
    """(..., 3, 3) for (...) yaws."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    zero = np.zeros_like(cos)
    rows = np.array([(cos, -sin, zero), (sin, cos, zero), (zero, zero, zero + 1)])
    return np.moveaxis(rows, (0, 1), (-2, -1))


def box_corners(boxes: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """(K, 8, 3), from boxes' centres and sizes and their (K, 3, 3) rotations."""
    return boxes[:, None, :3] + (SIGNS * boxes[:, None, 3:6] / 2) @ rotations.transpose(0, 2, 1)


class Placement(NamedTuple):
    """A box keeps its sizes and its yaw: it leans in the file as the scan does."""

    frame: Frame
    origin: np.ndarray  # (3,) in the file's frame
    rotation: np.ndarray = np.eye(3)  # which levels the scan, once z is up

    @property
    def tilt(self) -> float:
        """In degrees."""
        return float(np.degrees(np.arccos(self.rotation[2, 2].clip(-1, 1))))

    def points_in(self, xyz: np.ndarray) -> np.ndarray:
        """In float32, which only loses nothing once the origin is near."""
        moved = np.empty(xyz.shape, np.float32, order="F")
        for start in range(0, len(xyz), step := 2**18):
            near = self.frame.points_in((xyz[start : start + step] - self.origin).clip(-FAR, FAR))
            moved[start : start + step] = near @ self.rotation.T if self.tilt else near
        return moved

    def boxes_in(self, boxes: np.ndarray) -> np.ndarray:
        moved = self.frame.boxes_in(boxes - np.pad(self.origin, (0, 4)))
        moved[:, :3] = moved[:, :3] @ self.rotation.T
        return moved

    def boxes_out(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The boxes, and the (K, 3, 3) rotations that take the file's axes to their edges."""
        leaning = np.column_stack([boxes[:, :3] @ self.rotation, boxes[:, 3:]])
        rotations = self.frame.axes.T @ self.rotation.T @ rotation_z(boxes[:, 6]) @ self.frame.axes
        return self.frame.boxes_out(leaning) + np.pad(self.origin, (0, 4)), rotations
