"""Levels a scan, sets its strays aside and finds its storeys.

Here and in the modules that this calls, lengths are in metres for objects the size of furniture.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..io.frames import rotation_to_z
from .floors import Floor, find_floor
from .levelling import find_vertical
from .levels import Profile
from .model_input import ROOM_VOXEL, ModelInput
from .patches import Patches
from .storeys import find_cuts
from .strays import find_clumps, find_floaters, find_outer_walls, usual_count, without_reflections
from .voxels import Voxels

SURVEY_DENSITY = 30  # points in a voxel; more would only take longer
MIN_PATCH = 0.15
# Of the points. A floor that rests on fewer flat ones, or that has more under it, is a mistake.
MIN_FLAT, MAX_UNDER = 0.05, 0.25


class Storey(NamedTuple):
    rows: np.ndarray
    patches: Patches  # at the size of furniture
    span: tuple[float, float] = (-np.inf, np.inf)  # its heights, in metres like its floor
    floor: Floor | None = None  # if it is too uneven for a model


class Layout(NamedTuple):
    rotation: np.ndarray  # (3, 3), which levels the scan
    xyz: np.ndarray  # (N, 3) levelled, strays and all
    storeys: list[Storey]  # from the lowest up


def _room_sized(metres: np.ndarray, scale: float) -> np.ndarray:
    return metres if scale == 1 else metres / scale  # a large scan is not copied for nothing


def _survey(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, Patches]:
    """Which points are no floaters, which of those are enough to judge by, and their patches."""
    voxels = Voxels(xyz, ROOM_VOXEL)
    is_kept = ~find_floaters(xyz, voxels)
    density = usual_count(voxels.counts, voxels.counts)
    draws = np.random.default_rng(0).random(len(xyz), np.float32)
    is_surveyed = is_kept & (draws * density < SURVEY_DENSITY)
    size = float(np.clip(ROOM_VOXEL * math.sqrt(5 / density), MIN_PATCH, 2 * MIN_PATCH))
    return is_kept, is_surveyed, Patches.of(xyz[is_surveyed], size)


def whole_layout(metres: np.ndarray, expected: ModelInput) -> Layout:
    """The scan as it is."""
    patches = _survey(_room_sized(metres, expected.scale))[2]
    return Layout(np.eye(3), metres, [Storey(np.arange(len(metres)), patches)])


def find_layout(metres: np.ndarray, expected: ModelInput) -> Layout:
    """For (N, 3) float32 points near the origin."""
    scale = expected.scale
    is_kept, is_surveyed, patches = _survey(_room_sized(metres, scale))
    rotation = rotation_to_z(find_vertical(patches))
    metres, patches = (rotation.astype(np.float32) @ metres.T).T, patches.rotated(rotation)
    xyz = _room_sized(metres, scale)

    rows, has_own_floor = np.flatnonzero(is_kept), np.zeros(len(xyz), bool)
    is_clump, has_own_floor[rows] = find_clumps(xyz[rows])
    is_kept[rows[is_clump]] = False
    for *normal, offset in find_outer_walls(xyz[is_surveyed & is_kept], patches):
        is_kept &= xyz[:, :2] @ np.float32(normal) < offset
        patches = patches.where(patches.centres[:, :2] @ normal < offset)
    survey = xyz[is_surveyed & is_kept]
    patches = without_reflections(survey, patches.solid())

    points = Profile(survey[:, 2], np.ones(len(survey)))
    cuts = find_cuts(points, patches, expected.least_pitch / scale)
    storeys: list[Storey] = []
    has_surfaces = patches.counts.sum() > MIN_FLAT * len(survey)
    for low, high in reversed(list(pairwise([-np.inf, *cuts, np.inf]))):
        own = patches.between(low, high)
        floor = find_floor(points, own)
        rows = np.flatnonzero(is_kept & (xyz[:, 2] >= low))
        is_under = floor.is_above(xyz[rows]) & ~has_own_floor[rows]
        if has_surfaces and np.count_nonzero(is_under) < MAX_UNDER * len(xyz):
            rows = rows[~is_under]  # they are left to the storey below, if there is one
        is_kept[rows] = False
        uneven = None if floor.is_even else floor.scaled(scale)
        storeys.insert(0, Storey(rows, own, (low * scale, high * scale), uneven))
    filled = [storey for storey in storeys if len(storey.rows)]
    return Layout(rotation, metres, filled or [Storey(np.arange(len(xyz)), patches)])
