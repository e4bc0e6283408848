"""Moves points and boxes between a file's frame and ours: metres, with z up."""

import math
from contextlib import suppress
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


def parse_units(units: str | float) -> str | float:
    """A unit's name, or its length in metres."""
    if units in UNITS:
        return units
    with suppress(TypeError, ValueError):
        if 0 < float(units) < math.inf:
            return float(units)
    raise ValueError(
        f"units must be one of {', '.join(UNITS)}, or one unit's length in metres, not {units!r}"
    )


def in_metres(units: str | float) -> float:
    return UNITS[units] if isinstance(units, str) else units


@dataclass(frozen=True)
class Frame:
    """In a file's frame, a box's sizes lie along that file's axes, and its yaw is about `up`."""

    units: str | float = "m"
    up: str = "z"
    axes: np.ndarray = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.up not in UP_AXES:
            raise ValueError(f"up must be one of {', '.join(UP_AXES)}, not {self.up!r}")
        object.__setattr__(self, "units", parse_units(self.units))
        object.__setattr__(self, "axes", np.array(UP_AXES[self.up], np.float64))

    def points_in(self, xyz: np.ndarray) -> np.ndarray:
        return xyz if self == Frame() else xyz @ (self.axes.T * in_metres(self.units))

    def boxes_in(self, boxes: np.ndarray) -> np.ndarray:
        return _mapped(boxes, self.axes.T * in_metres(self.units))

    def boxes_out(self, boxes: np.ndarray) -> np.ndarray:
        return _mapped(boxes, self.axes / in_metres(self.units))


def _mapped(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([boxes[:, :3] @ matrix, boxes[:, 3:6] @ np.abs(matrix), boxes[:, 6]])


def rotation_to_z(up: np.ndarray) -> np.ndarray:
    """The (3, 3) shortest rotation that takes a unit vector, which does not point down, to z."""
    x, y, z = up
    cross = np.array([(0, 0, -x), (0, 0, -y), (x, y, 0)])
    return np.eye(3) + cross + cross @ cross / (1 + z)
