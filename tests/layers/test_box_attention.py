import math

import torch
from torch.testing import assert_close

from pointdet_plugin.layers import BoxDecoderLayer, PointSet
from pointdet_plugin.layers.box_attention import BoxAttention, box_geometry


def test_geometry_is_in_the_axes_and_sizes_of_the_box():
    box = torch.tensor([10, 20, 1, 2, 1, 1, math.pi / 2])
    xyz = box[:3] + torch.tensor([[0, 0, 0], [0, 1, 0], [-0.5, 2.15, 0]])
    reach_x, reach_y = 1.15, 0.65  # half of each side, plus the margin
    along, across = 2.15 / reach_x, 0.5 / reach_y
    expected = [
        [0] * 8,
        [0, 1 / reach_x, 0, 0, 1 / reach_x, 0, 0, 0],
        [1, along, across, 0, along, across, 0, along * across],
    ]
    assert_close(box_geometry(box, xyz), torch.tensor(expected))


def test_attention_falls_with_distance_outside_the_box_by_one_slope_a_head():
    layer = BoxAttention(channels=4, num_heads=2)
    for parameter in (*layer.place_query.parameters(), *layer.feature_query.parameters()):
        torch.nn.init.zeros_(parameter)
    layer.out = torch.nn.Identity()
    geometry = torch.zeros(1, 1, 4, 8)
    geometry[..., 0] = outside = torch.tensor([0, 0.5, 1, 3])
    weights = layer(torch.randn(1, 1, 4), torch.eye(4)[None, None], geometry).view(2, 12)[:, 8:]
    assert_close(weights, (-layer.log_slopes.exp()[:, None] * outside).softmax(-1))


def test_a_query_reads_the_points_at_its_corners_and_none_far_away():
    box = torch.tensor([[[0, 0, 0, 10, 1, 1, math.pi / 2]]])
    xyz = torch.tensor([[[0, 4.0, 0], [0, -4, 0], [0, 0, 0], [4, 0, 0]]])
    memory = PointSet(xyz, torch.randn(1, 4, 8, requires_grad=True), torch.arange(4)[None])
    BoxDecoderLayer(8, 2, 16, num_neighbours=1)(torch.randn(1, 1, 8), box, memory).sum().backward()
    assert (memory.features.grad[0] != 0).any(1).tolist() == [True, True, True, False]
