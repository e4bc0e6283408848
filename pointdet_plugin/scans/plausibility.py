"""How much a prepared scan looks like the inside of a building, upright and at its true size.

A detector's confidence cannot tell: on real scans it is as high when they lie on their side, and
grows with their scale. So a small network judges where the surfaces lie. tools/fit_plausibility.py
fits it, to generated rooms alone.
"""

from functools import cache
from pathlib import Path

import numpy as np

from .layout import Storey
from .prepared import PreparedScan
from .tiles import central_point
from .voxels import plan_cells

WEIGHTS = Path(__file__).with_suffix(".npz")
HEIGHTS = (0.12, 0.33, 0.62, 1.05, 1.5, 2.1, 3.2)  # part the floor, seats, tables and so on
FRACTIONS = (0.08, 0.3, 0.55, 0.8, 0.92)  # of the storey's own height
REACH = 6.0  # from the middle; a wider floor is judged by that part
COLUMN, SECTORS = 0.15, 16
POINTS_JUDGED = 5000
FEATURE_COUNT = 2 * (len(HEIGHTS) + 1) + 5 * (len(FRACTIONS) + 1) + 10


def _shares(
    values: np.ndarray, edges: tuple[float, ...], total: float, weights: np.ndarray | None = None
) -> np.ndarray:
    return np.sqrt(np.bincount(np.searchsorted(edges, values), weights, len(edges) + 1) / total)


def _column_features(plan: np.ndarray, fractions: np.ndarray) -> tuple[list[np.ndarray], float]:
    """Where upright columns of points begin, end and are filled, and the area that they cover."""
    keys, columns = np.unique(plan_cells(plan, COLUMN), return_inverse=True)
    lows, highs = np.full((2, len(keys)), [[np.inf], [-np.inf]], np.float32)
    np.minimum.at(lows, columns, fractions)
    np.maximum.at(highs, columns, fractions)
    is_tall = highs - lows > 0.2
    ends = [lows, highs, lows[is_tall], highs[is_tall]]
    filled = np.zeros((len(FRACTIONS) + 1, len(keys)), bool)
    filled[np.searchsorted(FRACTIONS, fractions), columns] = True
    shares = [_shares(one, FRACTIONS, max(len(one), 1)) for one in ends]
    return [*shares, np.sqrt(filled.mean(axis=1))], len(keys) * COLUMN**2


def _enclosure(offsets: np.ndarray, fractions: np.ndarray) -> list[float]:
    """The shares of the directions from the middle that end at something high, and very high."""
    turns = np.arctan2(offsets[:, 1], offsets[:, 0]) / (2 * np.pi)
    sectors, distances = (SECTORS * (turns + 1)).astype(np.intp) % SECTORS, np.hypot(*offsets.T)
    reach, tops = np.zeros((2, SECTORS), np.float32)
    np.maximum.at(reach, sectors, distances)
    is_outer = distances > 0.75 * reach[sectors]
    np.maximum.at(tops, sectors[is_outer], fractions[is_outer])
    return [2 * np.mean(tops > least) ** 3 for least in (0.45, 0.7)]


def _storey_features(metres: np.ndarray, storey: Storey, scale: float) -> np.ndarray:
    plan = metres[storey.rows[:: len(storey.rows) // 500 + 1], :2] / scale
    middle = central_point(plan)
    rows = storey.rows[np.abs(metres[storey.rows, 0] / scale - middle[0]) < REACH]
    rows = rows[np.abs(metres[rows, 1] / scale - middle[1]) < REACH]
    xyz = metres[rows[:: len(rows) // POINTS_JUDGED + 1]] / scale
    patches = storey.patches.where((np.abs(storey.patches.centres[:, :2] - middle) < REACH).all(1))

    low, high = np.percentile(xyz, (1, 99), axis=0)
    (narrow, wide), height = np.sort(high[:2] - low[:2]) + 0.05, high[2] - low[2] + 0.05
    kinds, area = (patches.level(), patches.upright()), patches.areas.sum() + 0.05
    surfaces = [_shares(one.heights - low[2], HEIGHTS, area, one.areas) for one in kinds]
    fractions = (xyz[:, 2] - low[2]) / height
    columns, covered = _column_features(xyz[:, :2], fractions)
    enclosure = _enclosure(xyz[:, :2] - (low + high)[:2] / 2, fractions)
    sizes = np.log([height / 2, narrow / 3, wide / 3]).clip(-3, 3)
    densities = [(one.counts.sum() + 10) / (one.areas.sum() + 0.02) for one in kinds]
    others = [*(one.areas.sum() / area for one in kinds), min(1.5, area / covered), sizes[0] ** 2]
    foreshortening = np.log(densities[0] / densities[1]).clip(-1, 1)
    return np.concatenate([*surfaces, *columns, sizes, others, enclosure, [foreshortening]])


def features(scan: PreparedScan) -> np.ndarray:
    """(FEATURE_COUNT,) the mean over its storeys."""
    each = [_storey_features(scan.xyz, storey, scan.expected.scale) for storey in scan.storeys]
    return np.average(each, 0, [len(storey.rows) for storey in scan.storeys])


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


def plausibility(scan: PreparedScan) -> float:
    """The log-odds that it was read in its true units and with its true up axis."""
    weights = _weights()
    hidden = np.maximum(weights["hidden"] @ features(scan) + weights["hidden_bias"], 0)
    return float((weights["out"] @ hidden + weights["out_bias"]).item())
