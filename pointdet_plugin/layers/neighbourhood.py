"""Each centre's nearest points, on packed points or, with a leading B, on a dense batch."""

from typing import NamedTuple

from torch import Tensor

from ..ops import gather_points, knn
from .point_set import PointSet


class Neighbourhood(NamedTuple):
    indices: Tensor  # (M, K) rows of the packed points
    displacements: Tensor  # (M, K, 3) from each centre to its neighbours

    @classmethod
    def search(cls, points: PointSet, centres: PointSet, k: int) -> "Neighbourhood":
        indices = knn(points.xyz, centres.xyz, k, points.offsets, centres.offsets)
        return cls(indices, gather_points(points.xyz, indices) - centres.xyz[..., None, :])
