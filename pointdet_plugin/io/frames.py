"""Moves points and boxes between a file's frame and ours: metres, with z up."""

from dataclasses import dataclass, field

import numpy as np

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "us-ft": 1200 / 3937, "in": 0.0254}
# Each is a rotation. Its rows are our x, y and z in the file's axes.
UP_AXES = {
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "x": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "-x": ((0, 1, 0), (0, 0, -1), (-1, 0, 0)),
}


@dataclass(frozen=True)
class Frame:
    """In a file's frame, a box's sizes lie along that file's axes, and its yaw is about `up`."""

    units: str = "m"
    up: str = "z"
    axes: np.ndarray = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, value, choices in (("units", self.units, UNITS), ("up", self.up, UP_AXES)):
            if value not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        object.__setattr__(self, "axes", np.array(UP_AXES[self.up], np.float64))

    def points_in(self, xyz: np.ndarray) -> np.ndarray:
        return xyz if self == Frame() else xyz @ (self.axes.T * UNITS[self.units])

    def boxes_in(self, boxes: np.ndarray) -> np.ndarray:
        return _mapped(boxes, self.axes.T * UNITS[self.units])

    def boxes_out(self, boxes: np.ndarray) -> np.ndarray:
        return _mapped(boxes, self.axes / UNITS[self.units])


def _mapped(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([boxes[:, :3] @ matrix, boxes[:, 3:6] @ np.abs(matrix), boxes[:, 6]])
