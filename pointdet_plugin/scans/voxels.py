"""Points grouped by voxel, and what follows from that: neighbours, components and shapes."""

from functools import cached_property
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

BITS = 20  # of a key, for each axis
REACH = 2 ** (BITS - 2)  # voxels from the origin; the few points beyond share the outermost ones
ODD = 1.000123  # keeps round coordinates, which formats make, off the voxels' faces
_STEPS = np.array(list(product((-1, 0, 1), repeat=3))) @ (4**BITS, 2**BITS, 1)


class Voxels:
    """The occupied voxels of (N, 3) points near the origin, on a grid from their lowest corner."""

    def __init__(self, xyz: np.ndarray, size: float) -> None:
        keys = np.zeros(len(xyz), np.int64)
        for axis in xyz.T:
            values = axis.clip(-size * REACH, size * REACH)
            keys <<= BITS
            keys += ((values - values.min()) / (size * ODD)).astype(np.int64) + 1
        self.keys, self.of_point, self.counts = np.unique(
            keys, return_inverse=True, return_counts=True
        )

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def touching(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of voxels that share a face, an edge or a corner, once."""
        wanted = self.keys + _STEPS[_STEPS > 0, None]
        found = np.searchsorted(self.keys, wanted).clip(max=len(self) - 1)
        steps, first = np.nonzero(self.keys[found] == wanted)
        return first, found[steps, first]

    def counts_around(self) -> np.ndarray:
        """(V,) the points in the 3 x 3 x 3 voxels around each."""
        first, second = self.touching
        near, far = np.concatenate([first, second]), np.concatenate([second, first])
        return self.counts + np.bincount(near, self.counts[far], len(self))

    def components(self) -> np.ndarray:
        """(V,) a number that connected voxels share."""
        links = coo_array((np.ones(len(self.touching[0]), bool), self.touching), (len(self),) * 2)
        return connected_components(links, directed=False)[1]


def plan_cells(xyz: np.ndarray, size: float) -> np.ndarray:
    """(N,) a key that the points over one square of the floor plan share."""
    return np.floor(xyz[:, :2] / size) @ (2**24, 1)


def moments(xyz: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The (G, 3) means and (G, 3, 3) covariances of groups of points."""
    axes = xyz.T.astype(np.float64, order="C")
    sizes = np.bincount(groups, minlength=count).clip(min=1)
    means = np.array([np.bincount(groups, axis, count) for axis in axes]) / sizes
    covariances = np.empty((count, 3, 3))
    for i, j in combinations_with_replacement(range(3), 2):
        products = np.bincount(groups, axes[i] * axes[j], count) / sizes
        covariances[:, i, j] = covariances[:, j, i] = products - means[i] * means[j]
    return means.T, covariances
