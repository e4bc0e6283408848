"""A decoder layer whose queries know their boxes, and see points only relative to them."""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..ops import gather_points, knn
from ..ops.boxes import rotate_z
from ..ops.transfers import constant
from .point_set import PointSet
from .transformer import FeedForward

# Where a query looks, in box sizes from its centre: there, and just inside each corner.
ANCHORS = ((0, 0, 0), *product((-0.4, 0.4), repeat=3))
MARGIN = 0.15  # of a box's longest side, added to each, so that a thin box has a usable scale
GEOMETRY_CHANNELS = 8


def box_geometry(boxes: Tensor, xyz: Tensor) -> Tensor:
    """(..., K, 8): where (..., K, 3) points lie in the axes and sizes of (..., 7) boxes.

    The first channel is the distance outside the box. The last tells a turned box from a true one.
    """
    centre, size, yaw = boxes[..., None, :].split((3, 3, 1), dim=-1)
    reach = (size + MARGIN * size.amax(-1, keepdim=True)) / 2
    place = rotate_z(xyz - centre, -yaw) / reach
    outside = (place.abs() - size / 2 / reach).relu().sum(-1, keepdim=True).clamp(max=8)
    place = place.clamp(-2, 2)
    return torch.cat([outside, place, place.abs(), place[..., :1] * place[..., 1:2]], dim=-1)


class BoxAttention(nn.Module):
    """Each query attends to points of its own, by their features and their `box_geometry`.

    No two queries share their points, so keys and values are not projected: the query and the
    output are, for each head, which comes to the same and costs less.
    """

    def __init__(self, channels: int, num_heads: int) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.log_slopes = nn.Parameter(torch.linspace(-1, 1.5, num_heads))
        self.place_query = nn.Linear(channels, num_heads * (GEOMETRY_CHANNELS - 1))
        self.feature_query = nn.Linear(channels, num_heads * channels)
        self.out = nn.Linear(num_heads * (GEOMETRY_CHANNELS + channels), channels)
        nn.init.normal_(self.place_query.bias, std=0.5)  # each head starts on a side of its own

    def forward(
        self,
        queries: Tensor,  # (B, Q, C)
        features: Tensor,  # (B, Q, K, C)
        geometry: Tensor,  # (B, Q, K, GEOMETRY_CHANNELS)
        mask: Tensor | None = None,  # (B, Q, heads, K), added to the logits
    ) -> Tensor:
        heads = (self.num_heads, -1)
        slopes = -self.log_slopes.exp()[:, None].expand(*queries.shape[:2], -1, 1)
        by_place = self.place_query(queries).unflatten(-1, heads)
        by_feature = self.feature_query(queries).unflatten(-1, heads) * queries.shape[-1] ** -0.5
        wanted = torch.cat([slopes, by_place, by_feature], dim=-1)
        points = torch.cat([geometry, features], dim=-1)
        attended = functional.scaled_dot_product_attention(wanted, points, points, mask, scale=1)
        return self.out(attended.flatten(2))


class BoxDecoderLayer(nn.Module):
    """Attends to the `num_neighbours` points nearest each of a box's nine anchors.

    So a query costs the same, and learns the same, in a scene of any size.
    """

    def __init__(
        self, channels: int, num_heads: int, ffn_channels: int, num_neighbours: int
    ) -> None:
        super().__init__()
        self.num_neighbours = num_neighbours
        self.shape_encoding = nn.Linear(7, channels)
        self.attention_norm = nn.LayerNorm(channels)
        self.attention = BoxAttention(channels, num_heads)
        self.ffn_norm = nn.LayerNorm(channels)
        self.ffn = FeedForward(channels, ffn_channels, dropout=0.0)

    def forward(self, queries: Tensor, boxes: Tensor, memory: PointSet) -> Tensor:
        """Update (B, Q, C) queries, given their (B, Q, 7) boxes."""
        centre, size, yaw = boxes[:, :, None].split((3, 3, 1), dim=-1)
        anchors = centre + rotate_z(constant(ANCHORS, boxes) * size, yaw)
        near = knn(memory.xyz, anchors.flatten(1, 2), self.num_neighbours)
        near = near.view(*boxes.shape[:2], -1)
        geometry = box_geometry(boxes, gather_points(memory.xyz, near))

        shape = [size.log(), yaw.cos(), yaw.sin(), (2 * yaw).cos(), (2 * yaw).sin()]
        queries = queries + self.shape_encoding(torch.cat(shape, dim=-1)[:, :, 0])
        features = gather_points(memory.features, near)
        queries = queries + self.attention(self.attention_norm(queries), features, geometry)
        return queries + self.ffn(self.ffn_norm(queries))
