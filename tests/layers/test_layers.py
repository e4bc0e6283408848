import copy
import math

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from pointdet_plugin.layers import (
    EncoderLayer,
    FourierEncoding,
    MultiHeadAttention,
    PointSet,
    SceneBounds,
    SetAbstraction,
    SineEncoding,
    radius_mask,
)
from pointdet_plugin.layers.cpu import set_abstraction

from ..ops import twins
from .comparing import assert_same_step, with_random_norms


def test_attention_equals_torchs():
    ours, torchs = MultiHeadAttention(16, 4), nn.MultiheadAttention(16, 4, batch_first=True)
    torchs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    torchs.out_proj.load_state_dict(ours.out.state_dict())
    query, key, value = torch.randn(2, 5, 16), torch.randn(2, 9, 16), torch.randn(2, 9, 16)
    mask = torch.rand(5, 9) < 0.7
    assert_close(ours(query, key, value, mask), torchs(query, key, value, attn_mask=~mask)[0])


def test_attention_starts_with_torchs_spread():
    ours, torchs = MultiHeadAttention(256, 4), nn.MultiheadAttention(256, 4)
    assert ours.key.weight.std().item() == pytest.approx(
        torchs.in_proj_weight.std().item(), rel=0.02
    )


def test_radius_mask_is_the_same_a_kilometre_away():
    xyz = torch.randint(256, (1, 200, 3)) / 256
    expected = twins.squared_distances(xyz[0], xyz[0]) < 0.16**2
    assert torch.equal(radius_mask(xyz + 1000, 0.16)[0, 0], expected)


def set_abstraction_twin(layer, points):
    balls = []
    for cloud in points:
        xyz = cloud[:, :3].float()
        centres = xyz[twins.farthest_point_sample(xyz, layer.num_points)]
        ball = cloud[twins.ball_query(xyz, centres, layer.radius, layer.num_neighbours)]
        offsets = (ball[..., :3] - centres[:, None]) / layer.radius
        balls.append(torch.cat([offsets.detach(), ball[..., 3:]], dim=-1))
    return layer.mlp(torch.stack(balls)).amax(2)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("width", [2, 20])
def test_set_abstraction_equals_its_float64_twin(training, width, monkeypatch):
    monkeypatch.setattr(set_abstraction, "CACHE_FLOATS", 500)
    layer = SetAbstraction(width, (8, 6), num_points=20, radius=0.25, num_neighbours=16)
    layer = with_random_norms(layer).train(training)
    exact = copy.deepcopy(layer).double()
    points = torch.rand(2, 300, 3 + width)

    result, expected = (
        layer(PointSet.from_input(points)),
        set_abstraction_twin(exact, points.double()),
    )
    assert torch.equal(result.indices[1], twins.farthest_point_sample(points[1, :, :3], 20))
    assert_same_step(layer, result.features, exact, expected)
    with torch.no_grad():
        assert_close(
            layer(PointSet.from_input(points)).features, expected.float(), atol=1e-5, rtol=1e-5
        )


def test_layers_run_in_bfloat16():
    layer = SetAbstraction(0, (8, 6), num_points=20, radius=0.25, num_neighbours=16)
    points = PointSet.from_input(torch.rand(2, 300, 3))
    expected = layer(points).features
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(layer(points).features.float(), expected, atol=0.1, rtol=0)
    expected = layer.eval()(points).features
    with torch.autocast("cpu", torch.bfloat16), torch.no_grad():
        assert_close(layer(points).features.float(), expected, atol=0.1, rtol=0)


def test_sine_encoding_shares_channels_among_the_axes():
    x, y, z = 0.1 * math.tau, 0.2 * math.tau, 0.7 * math.tau
    expected = [wave(phase) for phase in (x, x / 100, y, z) for wave in (math.sin, math.cos)]
    assert SineEncoding(8)(torch.tensor([0.1, 0.2, 0.7])).tolist() == pytest.approx(
        expected, abs=1e-6
    )


def test_fourier_encoding_is_saved_and_ignores_autocast():
    first, second, xyz = FourierEncoding(32), FourierEncoding(32), torch.rand(4, 3)
    second.load_state_dict(first.state_dict())
    with torch.autocast("cpu", torch.bfloat16):
        under_autocast = second(xyz)
    assert torch.equal(under_autocast, first(xyz))


def test_bounds_of_a_flat_scene_divide_by_no_zero():
    xyz = torch.tensor([[[1.0, 2, 5], [3, 6, 5]]])
    assert SceneBounds.around(xyz).to_unit(xyz).tolist() == [[[0, 0, 0], [1, 1, 0]]]


@pytest.mark.parametrize(("radius", "is_sparse"), [(0.2, True), (2.0, False)])
@torch.no_grad()
def test_attention_within_a_radius_equals_the_masked_one(radius, is_sparse):
    layer, xyz = EncoderLayer(16, 2, 8, 0.1).eval(), torch.rand(2, 300, 3)
    features, mask = torch.randn(2, 300, 16), layer.mask_within(xyz, radius)
    assert torch.is_tensor(mask) != is_sparse
    assert_close(layer(features, mask), layer(features, radius_mask(xyz, radius)))
