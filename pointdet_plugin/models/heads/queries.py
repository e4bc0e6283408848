"""Ways to choose a decoder's queries. 3DETR's give (B, Q, 3) places and (B, Q, C) embeddings."""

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


@MODELS.register_module()
class TopScoreQueries(nn.Module):
    """The (B, Q) indices of the points with the best (B, M, classes) logits.

    Args:
        num_queries: How many, in training.
        test_share: At test time, this share of the points if that is more, so that the size of
            a scene puts no limit on what is found in it.
    """

    def __init__(self, num_queries: int, test_share: float = 0.16) -> None:
        super().__init__()
        self.num_queries = num_queries
        self.test_share = test_share

    def count(self, point_count: int) -> int:
        share = 0 if self.training else self.test_share
        return min(max(self.num_queries, int(share * point_count)), point_count)

    def forward(self, memory: PointSet, logits: Tensor) -> Tensor:
        return logits.amax(-1).topk(self.count(logits.shape[1])).indices
