"""Each centre's nearest points, on packed points."""

from typing import NamedTuple

from torch import Tensor

from ..ops import gather_points, knn
from ..ops.point_attention import pool
from .fast_paths import is_eager_cpu_float
from .point_set import PointSet


class Neighbourhood(NamedTuple):
    indices: Tensor  # (M, K) rows of the packed points
    displacements: Tensor  # (M, K, 3) from each centre to its neighbours

    @classmethod
    def search(cls, points: PointSet, centres: PointSet, k: int) -> "Neighbourhood":
        indices = knn(points.xyz, centres.xyz, k, points.offsets, centres.offsets)
        return cls(indices, gather_points(points.xyz, indices) - centres.xyz[:, None])

    def max_pool(self, features: Tensor, basis: Tensor) -> Tensor:
        """(M, C) maxima of the neighbours' (N, C) features plus `displacements @ basis`."""
        if is_eager_cpu_float(features) and not self.displacements.requires_grad:
            return pool(features, basis, self.indices, self.displacements)
        placed = gather_points(features, self.indices) + self.displacements @ basis
        return placed.max(dim=1).values
