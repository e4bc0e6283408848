import copy
from itertools import product

import pytest
import torch
from torch.testing import assert_close

from pointdet_plugin.layers import (
    Neighbourhood,
    PointAttention,
    PointPoolingBlock,
    PointSet,
    TransitionDown,
    TransitionUp,
)

from .comparing import assert_same_step, relative_error, with_random_norms

pytestmark = pytest.mark.usefixtures("two_threads")


def twin(layer, features, near, mode, position):

    encoded = 0 if position == "neither" else layer.position(near.displacements)
    keys = layer.key(features)[near.indices] + encoded * (position in ("both", "weights"))
    values = layer.value(features)[near.indices] + encoded * (position in ("both", "values"))
    query = layer.query(features)
    if mode == "scalar":
        logits = torch.einsum("nc,nkc->nk", query, keys)[..., None] / keys.shape[-1] ** 0.5
    else:
        relation = layer.relation_norm((keys - query[:, None]).flatten(0, 1)).view(keys.shape)
        logits = layer.weighting(relation.relu())
    weights = logits.softmax(1).repeat(1, 1, values.shape[-1] // logits.shape[-1])
    return (weights * values).sum(1)


@pytest.mark.parametrize(
    ("mode", "share", "position"),
    [
        *product(["vector", "scalar"], [4], ["both", "weights", "values", "neither"]),
        ("vector", 1, "both"),
        ("vector", 8, "both"),
    ],
)
@pytest.mark.parametrize("training", [True, False])
def test_attention_equals_its_float64_twin(mode, share, position, training):
    points = PointSet.pack([torch.rand(150, 3), torch.rand(60, 3)])
    near = Neighbourhood.search(points, points, 6)
    layer = with_random_norms(PointAttention(16, mode, share, position)).train(training)
    exact = copy.deepcopy(layer).double()
    features = torch.randn(210, 16, requires_grad=True)
    exact_features = features.detach().double().requires_grad_()

    out = layer(features, near)
    expected = twin(
        exact,
        exact_features,
        near._replace(displacements=near.displacements.double()),
        mode,
        position,
    )
    assert_same_step(layer, out, exact, expected)
    assert relative_error(features.grad, exact_features.grad) < 1e-5
    with torch.no_grad():
        assert relative_error(layer(features, near), expected) < 1e-5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mode": "dot"}, "mode must be"),
        ({"position": None}, "position must be"),
        ({"share": 5}, "share=5"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        PointAttention(16, **arguments)


def test_transition_down_counts_points_scene_by_scene():
    points = PointSet.pack([torch.rand(103, 3), torch.rand(5, 3)])
    assert TransitionDown(3, 8, 4, stride=4)(points).sizes == [25, 2]
    assert TransitionDown(3, 8, 4, num_points=10)(points).sizes == [10, 10]
    assert TransitionDown(3, 8, 4)(points).sizes == [103, 5]


def test_transition_up_interpolates_by_inverse_distance():
    coarse = PointSet.pack([torch.tensor([[1.0, 0, 0], [0, 2, 0], [0, 0, 4], [9, 9, 9]])])
    fine = PointSet.pack([torch.tensor([[0.0, 0, 0], [9, 9, 9]])])
    layer = TransitionUp(3, 3, [5]).eval()
    lifted = layer.coarse(coarse.features)
    expected = torch.tensor([[4 / 7, 2 / 7, 1 / 7, 0], [0, 0, 0, 1]]) @ lifted + layer.fine(
        fine.features
    )
    assert_close(layer(fine, coarse).features, expected)


def packed_twins(channels):
    """Points whose features take gradients, in float32 and in float64, which has no kernel."""
    points = PointSet.pack([torch.rand(size, channels) for size in (1500, 600)])
    exact = points._replace(xyz=points.xyz.double(), features=points.features.double())
    return [one._replace(features=one.features.requires_grad_()) for one in (points, exact)]


@pytest.mark.parametrize("pool_first", [False, True])
@pytest.mark.parametrize("training", [True, False])
def test_transition_down_equals_its_float64_twin(pool_first, training):
    points, exact_points = packed_twins(19)
    layer = TransitionDown(19, 24, 8, stride=2, unit=0.1, pool_first=pool_first)
    layer = with_random_norms(layer).train(training)
    exact = copy.deepcopy(layer).double()
    out, expected = layer(points).features, exact(exact_points).features
    assert_same_step(layer, out, exact, expected)
    assert relative_error(points.features.grad, exact_points.features.grad) < 1e-5
    with torch.no_grad():
        assert relative_error(layer(points).features, expected) < 1e-5


def test_the_pooling_block_equals_its_float64_twin():
    points, exact_points = packed_twins(19)
    layer = with_random_norms(PointPoolingBlock(19, unit=0.1))
    exact = copy.deepcopy(layer).double()
    out = layer(points.features, Neighbourhood.search(points, points, 8))
    expected = exact(exact_points.features, Neighbourhood.search(exact_points, exact_points, 8))
    assert_same_step(layer, out, exact, expected)
    assert relative_error(points.features.grad, exact_points.features.grad) < 1e-5


def test_large_attention_is_recomputed_with_the_same_result(monkeypatch):
    points = packed_twins(16)[1]
    near = Neighbourhood.search(points, points, 8)
    layer = with_random_norms(PointAttention(16)).double()
    kept = copy.deepcopy(layer)
    expected, saved = kept(points.features, near), []
    monkeypatch.setattr("pointdet_plugin.layers.recompute.RECOMPUTED_FLOATS", 1000)
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        out = layer(points.features, near)
    assert max(tensor.numel() for tensor in saved) == points.features.numel()
    assert_same_step(layer, out, kept, expected)
