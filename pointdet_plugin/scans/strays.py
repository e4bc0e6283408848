"""Tells what a scanner adds from what is there: floaters, reflections, views through windows."""

import numpy as np
from scipy.spatial import KDTree

from .levels import HALF_THICKNESS, find_levels
from .patches import Patches
from .voxels import Voxels, moments

SPARSE = 0.06  # of the points that usually lie around one
COARSE = 1.0  # the voxels in which sparse points may still show a surface
MAX_SHARE = 0.15  # of a scan; more than that is never taken for strays of one kind
APART = 0.5  # the voxels by which clumps are told; they touch across a gap of up to twice that
WALLS_TRIED, MIRRORS_TRIED = 48, 6
MIN_WALL, MIN_OWN_FLOOR = 2.0, 0.5  # square metres
BEHIND, FAR_BEHIND = 0.4, 1.2  # a recess is shallower than the second


def usual_count(counts: np.ndarray, weights: np.ndarray) -> float:
    """The 30th percentile, which neither strays nor the crowd around a scanner can move far."""
    order = counts.argsort()
    sums = weights[order].cumsum()
    return float(counts[order[sums.searchsorted(0.3 * sums[-1])]])


def _on_surfaces(xyz: np.ndarray, size: float) -> np.ndarray:
    """Which points lie in a voxel whose points form a sheet or a line."""
    voxels = Voxels(xyz, size)
    filled = voxels.counts >= 8
    variances = np.linalg.eigvalsh(moments(xyz, voxels.of_point, len(voxels))[1][filled])
    filled[filled] = variances[:, 0] < 0.025 * variances[:, 2]
    return filled[voxels.of_point]


def find_floaters(xyz: np.ndarray, voxels: Voxels) -> np.ndarray:
    """Points with few others around them, unless those form a thin or a distant surface."""
    around = voxels.counts_around()
    rows = np.flatnonzero((around < SPARSE * usual_count(around, voxels.counts))[voxels.of_point])
    floaters = np.zeros(len(xyz), bool)
    if len(rows):
        floaters[rows] = ~_on_surfaces(xyz[rows], COARSE)
    return floaters


def find_clumps(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the small clouds that lie apart: the strays, and those with a floor of their own.

    Strays are shapeless and in the air, or reach under the rest.
    """
    voxels = Voxels(xyz, APART)
    clumps = voxels.components()[voxels.of_point]
    sizes = np.bincount(clumps)
    is_small = sizes < MAX_SHARE * sizes.max()
    rows = np.flatnonzero(is_small[clumps])
    if len(rows) == 0:
        return np.zeros(len(xyz), bool), np.zeros(len(xyz), bool)
    on_surfaces = _on_surfaces(xyz[rows], APART) | _on_surfaces(xyz[rows], COARSE)
    is_flat = np.bincount(clumps[rows], on_surfaces, len(sizes)) > 0.5 * sizes
    bottoms = np.full(len(sizes), np.inf)
    np.minimum.at(bottoms, clumps[rows], xyz[rows, 2])
    depths = np.percentile(xyz[~is_small[clumps], 2], 2) - bottoms
    on_bottom = xyz[rows, 2] < bottoms[clumps[rows]] + 0.15
    has_floor = np.bincount(clumps[rows], on_bottom, len(sizes)) > np.maximum(0.15 * sizes, 30)
    has_floor &= np.bincount(clumps[rows], ~on_bottom, len(sizes)) > 0.3 * sizes  # and things on it
    belongs = has_floor | ((depths < 0.2) & (is_flat | (depths > -0.15)))
    return (is_small & ~belongs)[clumps], has_floor[clumps]


def without_reflections(xyz: np.ndarray, patches: Patches) -> Patches:
    """Drop the patches that one of the widest levels mirrors, so that none passes for the floor."""
    for height, _ in sorted(find_levels(patches), key=lambda level: -level.area)[:MIRRORS_TRIED]:
        rows = np.flatnonzero(patches.heights < height - 2 * HALF_THICKNESS)
        depth = height - patches.heights[rows].min(initial=height)
        is_source = (xyz[:, 2] > height + HALF_THICKNESS) & (xyz[:, 2] < height + depth + 0.2)
        beneath = np.count_nonzero(xyz[:, 2] < height - HALF_THICKNESS)
        if len(rows) == 0 or beneath >= min(0.8 * np.count_nonzero(is_source), 0.45 * len(xyz)):
            continue  # a lower storey is as full as this one
        mirrored = patches.centres[rows] * (1, 1, -1) + (0, 0, 2 * height)
        source = KDTree(xyz[is_source], 128, compact_nodes=False, balanced_tree=False)
        is_image = source.query(mirrored, distance_upper_bound=0.1)[0] < np.inf
        if is_image.mean() > 0.4:
            patches = patches.where(np.delete(np.arange(len(patches.areas)), rows[is_image]))
    return patches


def find_outer_walls(xyz: np.ndarray, patches: Patches) -> np.ndarray:
    """(W, 3) lines in plan, as a normal and an offset, past which lies only a window's view.

    That is little, lies well behind the wall, and has no floor, which a next room would.
    """
    walls, level = patches.upright(), patches.level()
    tried = walls.where(np.s_[:: len(walls.areas) // WALLS_TRIED + 1])
    plan = xyz[:: len(xyz) // 4000 + 1, :2]
    lines = []
    for centre, normal in zip(tried.centres[:, :2], tried.normals[:, :2], strict=True):
        offsets = (plan - centre) @ normal
        if 2 * np.count_nonzero(offsets > 0.1) > np.count_nonzero(np.abs(offsets) > 0.1):
            offsets, normal = -offsets, -normal
        beyond = offsets[offsets > BEHIND / 2]
        if not 0 < len(beyond) < MAX_SHARE * len(plan) or np.mean(beyond < FAR_BEHIND) > 0.25:
            continue
        in_wall = np.abs((walls.centres[:, :2] - centre) @ normal) < 0.1
        if walls.areas[in_wall & (np.abs(walls.normals[:, :2] @ normal) > 0.95)].sum() < MIN_WALL:
            continue
        outside = (level.centres[:, :2] - centre) @ normal > BEHIND
        shared = [
            level.where(outside).between(one.height - 0.65, one.height + 0.65).areas.sum()
            for one in find_levels(level.where(~outside))
        ]
        if max(shared, default=0) < MIN_OWN_FLOOR:
            lines.append([*normal, centre @ normal + BEHIND])
    return np.array(lines).reshape(-1, 3)
