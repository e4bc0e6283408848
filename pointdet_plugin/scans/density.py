"""Brings a scan to the density that a model trained on."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .model_input import ModelInput
from .voxels import Voxels

CROWDED = 3  # times the median; a fuller voxel, as around a scanner, is thinned to that
MIN_POINTS = 2000  # or a third of the model's own count, if that is less
SPARSE, TOO_SPARSE = 3.5, 2.0  # points for each voxel


def surface_area(xyz: np.ndarray, voxel_size: float) -> float:
    """Each occupied voxel counts as one square."""
    return len(Voxels(xyz, voxel_size)) * voxel_size**2


class Surface(NamedTuple):
    area: float
    order: np.ndarray  # (N,) a seeded shuffle of the points, of which any start is spread evenly

    @classmethod
    def of(cls, xyz: np.ndarray, voxel_size: float) -> "Surface":
        voxels = Voxels(xyz, voxel_size)
        median = np.percentile(voxels.counts, 50, method="lower")
        crowding = (voxels.counts / (CROWDED * median)).clip(min=1).astype(np.float32)
        # RandomState, because NumPy promises its stream across releases.
        ranks = np.random.RandomState(0).random_sample(len(xyz)) * crowding[voxels.of_point]
        return cls(len(voxels) * voxel_size**2, ranks.argsort())

    def sample(self, count: int, area: float) -> np.ndarray:
        """Rows, `count` for each `area` but no fewer than `count`, as far as there are points."""
        # In whole steps, so that rounding in a file seldom changes the sample.
        return self.order[: max(count, round(4 * self.area / area) * count // 4)]


def check_count(count: int, expected: ModelInput) -> None:
    least = min(MIN_POINTS, (expected.num_points or 3 * MIN_POINTS) // 3)
    if count < least:
        raise ValueError(
            f"it is too sparse: it has {count:,} points, and the model misses much with under "
            f"{least:,}. Export more points, or add --any-size to try anyway"
        )


def check_density(surfaces: Sequence[Surface], expected: ModelInput) -> None:
    """A model that trained on sparse scans is held to its own density."""
    density = sum(len(one.order) for one in surfaces) / sum(one.area for one in surfaces)
    trained = (expected.num_points or np.inf) / expected.area
    fact = f"it has {density:.3g} points on each square metre"
    if density < min(TOO_SPARSE / expected.voxel_size**2, trained / 3):
        raise ValueError(
            f"it is too sparse: {fact}. Export more points, check --units, or add --any-size to "
            "try anyway"
        )
    if density < min(SPARSE / expected.voxel_size**2, trained / 2):
        warnings.warn(f"The scan is sparse, so objects may be missed: {fact}.", stacklevel=4)
