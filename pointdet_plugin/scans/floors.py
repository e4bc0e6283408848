"""Finds a storey's floor: the lowest real surface, which may bend and have steps."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from .levels import HALF_THICKNESS, Level, Profile, find_levels
from .patches import Patches
from .placement import FAR
from .strays import MAX_SHARE
from .voxels import Voxels, plan_cells

MAX_STEP = 0.65  # between parts of one floor; a table is higher
MIN_SUNKEN, MIN_RAISED = 3.0, 6.0  # square metres of such a part. Less is a landing, or a bed
WIDE = 4.0  # square metres
EVEN = 0.15  # models cope with a floor whose heights differ by this much
THICKNESS = 0.06  # what lies deeper is under the floor
UNSEEN_DEPTH = 0.2  # with no floor in view, legs may reach this far under the lowest flat thing
BAND = 0.4  # in which walls and furniture show where they begin
CELL, MAX_CELLS = 0.5, 1000


class Floor(NamedTuple):
    """Its heights, on a grid whose edges stand for everything beyond."""

    heights: np.ndarray  # (X, Y)
    corner: np.ndarray = np.zeros(2)
    cell: float = CELL

    @classmethod
    def at(cls, height: float) -> "Floor":
        return cls(np.full((1, 1), height))

    @classmethod
    def through(cls, centres: np.ndarray) -> "Floor":
        corner = centres[:, :2].min(0)
        cell = max(CELL, float(np.ptp(centres[:, :2], axis=0).max()) / MAX_CELLS)
        cells = ((centres[:, :2] - corner) / cell).astype(np.intp)
        lowest = np.full(cells.max(0) + 1, np.inf, np.float32)
        np.minimum.at(lowest, tuple(cells.T), centres[:, 2])
        nearest = distance_transform_edt(np.isinf(lowest), None, False, return_indices=True)
        return cls(lowest[tuple(nearest)], corner, cell)

    @property
    def is_even(self) -> bool:
        return bool(np.ptp(np.percentile(self.heights, (1, 99))) < EVEN)

    def scaled(self, factor: float) -> "Floor":
        return Floor(self.heights * factor, self.corner * factor, self.cell * factor)

    def under(self, xyz: np.ndarray) -> np.ndarray:
        """(N,) its height under each point."""
        x, y = (
            ((xyz[:, axis] - self.corner[axis]) / self.cell).clip(0, size - 1).astype(np.intp)
            for axis, size in enumerate(self.heights.shape)
        )
        return self.heights[x, y]

    def is_above(self, xyz: np.ndarray) -> np.ndarray:
        return xyz[:, 2] < self.under(xyz) - THICKNESS


def _indoors(patches: Patches) -> Patches:
    """Without what lies apart, is small and has no floor, such as a facade across the street."""
    voxels = Voxels(patches.centres, 0.6)
    parts = voxels.components()[voxels.of_point]
    counts, level = (np.bincount(parts, one) for one in (patches.counts, patches.level_areas))
    return patches.where(((counts > 0.2 * counts.max()) | (level > MIN_SUNKEN))[parts])


def _lowest_gap(points: Profile, patches: Patches) -> float:
    """The top of a gap that parts a little from all above it, or -inf: things reach their floor."""
    low, high = patches.heights.min() - 0.3, patches.heights.max()
    total, top = points.count(low, high), -np.inf
    for z in np.arange(low, min(high, low + 4), 0.02):
        beneath = points.count(low, z)
        if beneath > MAX_SHARE * total:
            break
        usual = min(0.1 * total / (high - low), 0.3 * points.rate(z - MAX_STEP, z - 0.04))
        if beneath > 0.005 * total and points.rate(z - 0.04, z) < usual:
            top = z - 0.04
    return top if patches.between(-np.inf, top).level_areas.sum() < MIN_SUNKEN else -np.inf


def _is_above_landing(level: Level, lower: Level, points: Profile, sides: Profile) -> bool:
    """A bed has its sides under it, and a floor almost nothing. One wider than beds is trusted."""
    z, rise = level.height, level.height - lower.height
    if rise < 0.12:
        return level.area > lower.area
    if points.rate(lower.height + 0.04, z - 0.04) < 0.15 * points.rate(z + 0.04, z + BAND):
        return level.area > min(0.2 * lower.area, 1)  # `lower` may be the ceiling of a storey
    is_wide = level.area > max(WIDE, 0.7 * lower.area)
    return is_wide and sides.count(z - BAND, z) < 0.4 * sides.count(z, z + BAND)


def _main_level(points: Profile, patches: Patches) -> Level | None:
    """The lowest level, unless that is a landing, or real surfaces reach down past it."""
    levels, upright = find_levels(patches), patches.upright()
    if not levels:
        return None
    sides, main = Profile(upright.heights, upright.counts), levels[0]
    for level in levels[1:]:
        is_dwarfed = level.area > max(WIDE, 15 * main.area)
        is_near = level.height < main.height + MAX_STEP * (2 if is_dwarfed else 1)
        if is_near and _is_above_landing(level, main, points, sides):
            main = level
    sunken = patches.between(-np.inf, levels[0].height - HALF_THICKNESS).counts.sum()
    return main if sunken < (0.1 if main.area > WIDE else 0.004) * patches.counts.sum() else None


def find_floor(points: Profile, patches: Patches) -> Floor:
    """For one storey's patches. A view that shows no floor gets one under all that it shows."""
    if len(patches.areas) == 0:
        return Floor.at(-FAR)
    patches = _indoors(patches)
    gap = _lowest_gap(points, patches)
    over_gap = patches.between(gap, np.inf)
    main = _main_level(points, over_gap)
    if main is None:
        return Floor.at(max(gap + THICKNESS, over_gap.heights.min() - UNSEEN_DEPTH))
    return Floor.through(_floor_patches(points, patches, main).centres)


def _floor_patches(points: Profile, patches: Patches, main: Level) -> Patches:
    """Those at the main level, and the wide sheets that lie beside them or slope away from them."""
    level = patches.level().between(main.height - MAX_STEP, main.height + MAX_STEP)
    rises = level.heights - main.height
    voxels = Voxels(level.centres * (1, 1, 8), 0.35)  # so that a step parts two sheets
    sheets = voxels.components()[voxels.of_point]
    areas = np.bincount(sheets, level.areas)[sheets]
    is_main = np.abs(rises) < HALF_THICKNESS
    cells = plan_cells(level.centres, 0.25)
    overlaps = np.bincount(sheets, level.areas * np.isin(cells, cells[is_main]))[sheets]
    is_beside = (areas > np.where(rises < 0, MIN_SUNKEN, MIN_RAISED)) & (overlaps < 0.2 * areas)
    for sheet in np.unique(sheets[is_beside & (rises < -2 * HALF_THICKNESS)]):
        over = points.rate(level.heights[sheets == sheet].mean() + 0.04, main.height - 0.04)
        if over < 0.02 * points.rate(main.height + 0.04, main.height + BAND):
            is_beside &= sheets != sheet  # nothing stands on it, as on the ceiling below
    is_joined = np.bincount(sheets, level.areas * is_main)[sheets] > 0.2 * areas  # as a ramp is
    return level.where(is_main | is_beside | (is_joined & (areas > MIN_RAISED)))
