"""A cheap stand-in for point attention, for the fine levels where most of the points are."""

from torch import Tensor, nn

from ..ops import gather_points
from .cpu import pooling as cpu
from .cpu.rule import fused_on_cpu
from .neighbourhood import Neighbourhood
from .norm import norm_relu


@fused_on_cpu(pool=cpu.pool_block)
class PointPoolingBlock(nn.Module):
    """Compares each point with the channel-wise maximum of its neighbours, around a residual.

    Nothing is normalised for each neighbour, so on a CPU no (N, K, C) tensor is made.
    """

    def __init__(self, channels: int, unit: float = 1.0) -> None:
        super().__init__()
        self.unit = unit
        self.neighbour = nn.Linear(channels, channels, bias=False)
        self.position = nn.Linear(3, channels, bias=False)
        self.own = nn.Linear(channels, channels, bias=False)
        self.norm = nn.BatchNorm1d(channels)
        self.out = nn.Linear(channels, channels)

    def forward(self, features: Tensor, neighbourhood: Neighbourhood) -> Tensor:
        """(N, C) features in and out."""
        pooled = self.pool(features, neighbourhood)
        return features + self.out(norm_relu(self.norm, pooled + self.own(features)))

    def pool(self, features: Tensor, near: Neighbourhood) -> Tensor:
        neighbours = gather_points(self.neighbour(features), near.indices)  # (N, K, C)
        return (neighbours + self.position(near.displacements / self.unit)).max(dim=1).values
