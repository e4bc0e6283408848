"""Splits a building where one storey ends and the next begins."""

import numpy as np

from .levels import HALF_THICKNESS, Level, Profile, find_levels
from .patches import Patches
from .voxels import plan_cells

MIN_SHARE = 0.1  # of the points of the storey below
MIN_RISE = 0.6  # of what a storey holds; a ceiling with its lamps is thinner
GAP, STEP = 0.1, 0.05
WIDE = 4.0  # square metres: more than the top of a wardrobe
CELL = 0.5


def _footprint(patches: Patches) -> float:
    return len(np.unique(plan_cells(patches.centres, CELL))) * CELL**2


def _is_floor(level: Level, patches: Patches, points: Profile, pitch: float) -> bool:
    """A ceiling has a slab right above it, and a shelf covers little of what lies around it."""
    z = level.height
    if points.rate(z + HALF_THICKNESS, z + 0.2) < 0.3 * points.rate(z + 0.2, z + 1):
        return False
    below, above = (_footprint(patches.between(low, low + pitch)) for low in (z - pitch, z - GAP))
    return level.area > max(0.2 * above, min(WIDE, 0.2 * below))


def find_cuts(points: Profile, patches: Patches, pitch: float) -> list[float]:
    """The heights that part storeys, at least `pitch` apart: under a floor, or over a gap."""
    if len(patches.areas) == 0 or np.ptp(patches.heights) < pitch + MIN_RISE:
        return []
    flat = Profile(patches.heights, patches.counts)
    floors = {level.height - GAP: level for level in find_levels(patches)}
    starts = np.unique(np.floor(patches.heights / STEP)) * STEP - STEP
    starts = np.array([z for z in starts if flat.count(z, z + 3 * STEP) > 0])
    gaps = [z for z in starts if points.rate(z - GAP, z) < 0.15 * points.rate(z, z + MIN_RISE)]

    # The ground storey begins with its first surface that is not faint.
    rates = np.array([flat.rate(z, z + 0.3) for z in starts])
    cuts = [float(starts[(rates > 0.1 * np.percentile(rates, 75)).argmax()])]
    for z in sorted([*floors, *gaps]):
        if z < cuts[-1] + pitch:
            continue
        below, above = flat.count(cuts[-1], z), flat.count(z + 3 * GAP, z + pitch)
        is_filled = above > MIN_SHARE * below and flat.count(z + MIN_RISE, z + pitch) > above / 10
        if is_filled and (z not in floors or _is_floor(floors[z], patches, points, pitch)):
            cuts.append(z)
    return cuts[1:]
