"""Finds the vertical, by level surfaces and by walls, and the walls' yaw."""

import math

import numpy as np

from .patches import Patches

MAX_TILT = math.radians(44)  # past it, another axis is nearer to the vertical
MIN_TILT = math.radians(1)  # no scan is more level than this, so models are used to it
MIN_YAW = math.radians(3)
MIN_PATCHES = 12  # that agree; fewer may do so by chance
MIN_WALLS = 0.5  # square metres
PATCHES_JUDGED = 600
UP = np.array([0.0, 0.0, 1.0])


def _cone(count: int) -> np.ndarray:
    """(count, 3) directions, spread evenly up to `MAX_TILT` from z by a sunflower spiral."""
    turns = np.arange(count)
    tilt, azimuth = MAX_TILT * np.sqrt(turns / count), turns * math.pi * (3 - math.sqrt(5))
    flat = np.sin(tilt) * np.array([np.cos(azimuth), np.sin(azimuth)])
    return np.vstack([flat, np.cos(tilt)]).T.astype(np.float32)


_GUESSES = _cone(300)  # 4.5 degrees apart


def _agreement(cosines: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """From 0 to 1, how level and how upright patches are, given their normals' cosines to up."""
    squares, limit = cosines * cosines, math.sin(math.radians(tolerance)) ** 2
    return np.maximum(1 - (1 - squares) / limit, 0) ** 2, np.maximum(1 - squares / limit, 0) ** 2


def _support(patches: Patches, ups: np.ndarray, tolerance: float) -> np.ndarray:
    level, upright = _agreement(ups @ patches.normals.T.astype(np.float32), tolerance)
    return (level + upright / 2) @ patches.areas.astype(np.float32)  # a wall fixes only one angle


def find_vertical(patches: Patches) -> np.ndarray:
    """The (3,) vertical near z. An angle that the surfaces leave open stays 0."""
    few = patches.where(np.s_[:: len(patches.areas) // PATCHES_JUDGED + 1])
    up = _GUESSES[(_support(few, _GUESSES, 10) * _GUESSES[:, 2] ** 0.5).argmax()].astype(float)
    for tolerance in (10, 8, 6, 6, 6):
        level, upright = _agreement(patches.normals @ up, tolerance)
        weights = (upright / 2 - level) * patches.areas
        prior = 0.002 * np.abs(weights).sum() * np.outer(UP, UP)
        up = np.linalg.eigh((patches.normals.T * weights) @ patches.normals - prior)[1][:, 0]
    up = up * math.copysign(1, up[2])
    found, given = _support(patches, np.array([up, UP]), 6)
    agreeing = np.count_nonzero(np.add(*_agreement(patches.normals @ up, 6)))
    is_clear = agreeing >= MIN_PATCHES and found > max(patches.areas.sum() / 10, given)
    return up if is_clear and math.cos(MAX_TILT) < up[2] < math.cos(MIN_TILT) else UP


def wall_yaw(patches: Patches) -> float:
    """The walls' angle, within 45 degrees of 0, or 0 if they have no clear one."""
    walls = patches.upright()
    turns = np.exp(4j * np.arctan2(walls.normals[:, 1], walls.normals[:, 0]))  # equal at 90 degrees
    mean = turns @ walls.areas
    for _ in range(3):
        mean = turns @ (walls.areas * (np.abs(np.angle(turns * mean.conjugate())) < 0.5))
    yaw = float(np.angle(mean)) / 4
    return yaw if abs(yaw) > MIN_YAW and abs(mean) > max(MIN_WALLS, walls.areas.sum() / 3) else 0.0
