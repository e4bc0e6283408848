"""PointDet with one ingredient changed. The parts here exist only to be measured."""

from itertools import product

import torch
from mmdet3d.registry import MODELS
from torch import Tensor, nn

from pointdet_plugin.layers import MLP, BoxDecoderLayer, MultiHeadAttention, PointSet
from pointdet_plugin.layers.box_attention import BoxAttention, box_geometry
from pointdet_plugin.models.heads import Candidates, Queries, TopScoreQueries
from pointdet_plugin.models.heads.queries import pick
from pointdet_plugin.ops import farthest_point_sample


@MODELS.register_module()
class SpreadQueries(TopScoreQueries):
    def forward(self, candidates: Candidates) -> Queries:
        xyz = candidates.points.xyz
        return pick(candidates, farthest_point_sample(xyz, self.count(xyz.shape[1])))


class BlindAttention(BoxAttention):
    def forward(self, queries: Tensor, features: Tensor, geometry: Tensor) -> Tensor:
        return super().forward(queries, features, torch.zeros_like(geometry))


class VertexAttention(BoxAttention):
    """Adds V-DETR's bias: for each corner, an MLP on the signed logarithm of the offset from it."""

    def __init__(self, channels: int, num_heads: int) -> None:
        super().__init__(channels, num_heads)
        self.corners = list(product((-1, 1), repeat=3))
        self.mlps = nn.ModuleList(MLP([3, 16], num_heads, norm=False) for _ in self.corners)

    def forward(self, queries: Tensor, features: Tensor, geometry: Tensor) -> Tensor:
        bias = torch.zeros(())
        for mlp, corner in zip(self.mlps, self.corners, strict=True):
            offset = 4 * (geometry[..., 1:4] - geometry.new_tensor(corner))
            bias = bias + mlp(offset.sign() * offset.abs().log1p())
        return super().forward(queries, features, geometry, bias.mT)


@MODELS.register_module()
class AblatedLayer(BoxDecoderLayer):
    def __init__(self, change: str, channels: int, num_heads: int, **settings: int) -> None:
        super().__init__(channels, num_heads, **settings)
        self.self_attention = None
        if change == "self-attention":
            self.self_attention = MultiHeadAttention(channels, num_heads)
            self.self_norm = nn.LayerNorm(channels)
            self.log_slopes = nn.Parameter(torch.linspace(-1, 2, num_heads))
        else:
            kind = {"blind": BlindAttention, "vertices": VertexAttention}[change]
            self.attention = kind(channels, num_heads)

    def forward(self, queries: Tensor, boxes: Tensor, memory: PointSet) -> Tensor:
        if self.self_attention:
            apart = box_geometry(boxes, boxes[:, None, :, :3])[:, None, ..., 0]
            normed, bias = self.self_norm(queries), -self.log_slopes.exp()[:, None, None] * apart
            queries = queries + self.self_attention(normed, normed, normed, bias)
        return super().forward(queries, boxes, memory)


def _layer(change: str) -> dict:
    return {"model.bbox_head.layer": {"type": "AblatedLayer", "change": change}}


ABLATIONS = {
    "Queries by FPS, not by score": {"model.bbox_head.queries.type": "SpreadQueries"},
    "No decoder": {"model.bbox_head.num_layers": 0},
    "Attention blind to the box": _layer("blind"),
    "One query for each box": {"model.train_cfg.assigner.queries_per_box": 1},
    "Class target 1, not IoU": {"model.bbox_head.losses.cls.min_target": 1},
    "No GIoU loss": {"model.bbox_head.losses.giou": None},
    "No box voting": {"model.test_cfg.vote_thr": 1},
    "Vector attention in every stage": {"model.backbone.pooling_stages": 0},
    "AdamW, not Muon": {"optim_wrapper.optimizer": {"type": "AdamW", "lr": 0.005}},
    "Added: V-DETR's vertex encoding": _layer("vertices"),
    "Added: self-attention": _layer("self-attention"),
}
