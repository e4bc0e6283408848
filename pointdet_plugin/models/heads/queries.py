"""Ways to choose a decoder's queries."""

from typing import NamedTuple, Protocol

import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from ...layers import MLP, PointSet, SceneBounds
from ...ops import farthest_point_sample, gather_points


class Candidates(NamedTuple):
    """The points that a head's queries may be chosen from."""

    points: PointSet
    embeddings: Tensor  # (B, M, C): 3DETR's position encodings, or PointDet's features
    bounds: SceneBounds
    logits: Tensor | None = None  # (B, M, classes), in a head whose points make proposals


class Queries(NamedTuple):
    xyz: Tensor  # (B, Q, 3)
    embeddings: Tensor  # (B, Q, C)
    picks: Tensor | None = None  # (B, Q) indices of the candidates, if the queries are such


class QuerySelector(Protocol):
    """Is built with the head's `channels`. The flags let a head refuse one that it cannot use."""

    needs_logits: bool
    gives_picks: bool

    def __call__(self, candidates: Candidates) -> Queries: ...


def pick(candidates: Candidates, picks: Tensor) -> Queries:
    """The candidates at (B, Q) indices, as queries."""
    xyz = gather_points(candidates.points.xyz, picks)
    return Queries(xyz, gather_points(candidates.embeddings, picks), picks)


@MODELS.register_module()
class SampledQueries(nn.Module):
    """Points spread by FPS, with their embeddings put through an MLP."""

    needs_logits = False
    gives_picks = True

    def __init__(self, channels: int, num_queries: int) -> None:
        super().__init__()
        self.num_queries = num_queries
        self.projection = MLP([channels] * 3, norm=False)

    def forward(self, candidates: Candidates) -> Queries:
        queries = pick(candidates, farthest_point_sample(candidates.points.xyz, self.num_queries))
        return queries._replace(embeddings=self.projection(queries.embeddings))


@MODELS.register_module()
class LearnedQueries(nn.Module):
    """DETR's learned embeddings. Each also learns a place for its box to start from."""

    needs_logits = False
    gives_picks = False

    def __init__(self, channels: int, num_queries: int) -> None:
        super().__init__()
        self.num_queries = num_queries
        self.embeddings = nn.Parameter(torch.randn(num_queries, channels))
        self.place_logits = nn.Parameter(torch.rand(num_queries, 3).logit(eps=0.01))

    def forward(self, candidates: Candidates) -> Queries:
        xyz = candidates.bounds.from_unit(self.place_logits.sigmoid())
        return Queries(xyz, self.embeddings.expand(len(xyz), -1, -1))


@MODELS.register_module()
class TopScoreQueries(nn.Module):
    """The points with the best logits.

    Args:
        num_queries: How many, in training.
        test_share: At test time, this share of the points if that is more, so that the size of
            a scene puts no limit on what is found in it.
        channels: Unused, since it has no weights.
    """

    needs_logits = True
    gives_picks = True

    def __init__(
        self, num_queries: int, test_share: float = 0.16, channels: int | None = None
    ) -> None:
        super().__init__()
        self.num_queries = num_queries
        self.test_share = test_share

    def count(self, point_count: int) -> int:
        share = 0 if self.training else self.test_share
        return min(max(self.num_queries, int(share * point_count)), point_count)

    def forward(self, candidates: Candidates) -> Queries:
        assert candidates.logits is not None
        best = candidates.logits.amax(-1)  # (B, M)
        return pick(candidates, best.topk(self.count(best.shape[1])).indices)
