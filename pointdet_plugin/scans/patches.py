"""The flat pieces of a scan's surface, from which its floors and walls are told."""

import math
from typing import NamedTuple

import numpy as np

from .voxels import Voxels, moments

MIN_POINTS = 6
MAX_THICKNESS = 0.3  # of a patch's width
FAINT = 0.2  # of the usual density
MAX_SLOPE = math.radians(14)  # of a level patch, and the lean of an upright one


class Patches(NamedTuple):
    centres: np.ndarray  # (P, 3)
    normals: np.ndarray  # (P, 3), of either sign
    areas: np.ndarray  # (P,)
    counts: np.ndarray  # (P,) of points

    @classmethod
    def of(cls, xyz: np.ndarray, size: float) -> "Patches":
        """At two sizes, each counting half: one fits between things, the other sees past noise."""
        parts = zip(*(_flat_voxels(xyz, side) for side in (size, 2 * size)), strict=True)
        centres, normals, areas, counts = map(np.concatenate, parts)
        return cls(centres, normals, areas / 2, counts / 2)

    @property
    def heights(self) -> np.ndarray:
        return self.centres[:, 2]

    @property
    def level_areas(self) -> np.ndarray:
        return self.areas * (np.abs(self.normals[:, 2]) > math.cos(MAX_SLOPE))

    def where(self, rows: np.ndarray | slice) -> "Patches":
        return Patches(*(part[rows] for part in self))

    def between(self, low: float, high: float) -> "Patches":
        return self.where((self.heights >= low) & (self.heights < high))

    def rotated(self, rotation: np.ndarray) -> "Patches":
        return self._replace(centres=self.centres @ rotation.T, normals=self.normals @ rotation.T)

    def solid(self) -> "Patches":
        """Without those that are much fainter than usual, as reflections are."""
        return self.where(self.counts * self.areas.sum() > FAINT * self.counts.sum() * self.areas)

    def level(self) -> "Patches":
        return self.where(self.level_areas > 0)

    def upright(self) -> "Patches":
        return self.where(np.abs(self.normals[:, 2]) < math.sin(MAX_SLOPE))


def _flat_voxels(xyz: np.ndarray, size: float) -> Patches:
    voxels = Voxels(xyz, size)
    centres, covariances = moments(xyz, voxels.of_point, len(voxels))
    filled = np.flatnonzero(voxels.counts >= MIN_POINTS)
    variances, axes = np.linalg.eigh(covariances[filled])
    thickness, width, length = np.sqrt(variances.clip(min=0)).T
    trust = ((voxels.counts[filled] - 4) / 8).clip(max=1)  # a few points are often flat by chance
    flat = (thickness < MAX_THICKNESS * trust * width) & (width > size / 10)
    areas = 12 * width * length  # a side's variance is a twelfth of its square
    return Patches(centres[filled], axes[:, :, 0], areas, voxels.counts[filled]).where(flat)
