"""Ways to choose the decoder's queries. Each gives (B, Q, 3) places and (B, Q, C) embeddings."""

import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from ...layers import MLP, PointSet, SceneBounds
from ...ops import farthest_point_sample, gather_points


@MODELS.register_module()
class SampledQueries(nn.Module):
    """Encoder points spread by FPS, embedded from their position alone."""

    def __init__(self, channels: int, num_queries: int) -> None:
        super().__init__()
        self.num_queries = num_queries
        self.projection = MLP([channels] * 3, norm=False)

    def forward(
        self, memory: PointSet, memory_position: Tensor, bounds: SceneBounds
    ) -> tuple[Tensor, Tensor]:
        picks = farthest_point_sample(memory.xyz, self.num_queries)
        return gather_points(memory.xyz, picks), self.projection(
            gather_points(memory_position, picks)
        )


@MODELS.register_module()
class LearnedQueries(nn.Module):
    """DETR's learned embeddings. Each also learns a place for its box to start from."""

    def __init__(self, channels: int, num_queries: int) -> None:
        super().__init__()
        self.num_queries = num_queries
        self.embeddings = nn.Parameter(torch.randn(num_queries, channels))
        self.place_logits = nn.Parameter(torch.rand(num_queries, 3).logit(eps=0.01))

    def forward(
        self, memory: PointSet, memory_position: Tensor, bounds: SceneBounds
    ) -> tuple[Tensor, Tensor]:
        xyz = bounds.from_unit(self.place_logits.sigmoid())
        return xyz, self.embeddings.expand(len(xyz), -1, -1)
