"""A fused version never hides a change to its layer."""

import copy
from unittest import mock

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrize
from torch.testing import assert_close

from pointdet_plugin import ops
from pointdet_plugin.layers import (
    MLP,
    EncoderLayer,
    MultiHeadAttention,
    Neighbourhood,
    PointAttention,
    PointPoolingBlock,
    PointSet,
    SetAbstraction,
    TransitionDown,
)
from pointdet_plugin.layers.cpu.rule import SETTING, may_stand_in
from pointdet_plugin.layers.dropout import Dropout
from pointdet_plugin.layers.renorm import use_renorm
from pointdet_plugin.ops.cpu import threads

from .comparing import with_random_norms

ROWS = torch.rand(300, 16, generator=torch.Generator().manual_seed(0))


def on_neighbours(layer):
    points = PointSet.pack([ROWS])
    return layer(ROWS, Neighbourhood.search(points, points, 6))


def within_a_radius(layer):
    return layer(ROWS[None], layer.mask_within(ROWS[None, :, :3], 0.2))


# The class, its arguments, how to call it, its fused method, and a child that this bypasses.
LAYERS = {
    "attention": (PointAttention, (16,), on_neighbours, "forward", "value"),
    "attention's encoding": (PointAttention, (16,), on_neighbours, "forward", "position.out"),
    "pooling": (PointPoolingBlock, (16,), on_neighbours, "pool", "position"),
    "transition": (
        TransitionDown,
        (16, 8, 4, 2),
        lambda layer: layer(PointSet.pack([ROWS])).features,
        "pool",
        "mlp.linears.0",
    ),
    "abstraction": (
        SetAbstraction,
        (13, (8, 6), 20, 0.3, 8),
        lambda layer: layer(PointSet.from_input(ROWS[None])).features,
        "pool",
        "mlp.norms.1",
    ),
    "heads": (
        MultiHeadAttention,
        (16, 2, 0.1),
        lambda layer: layer(*[ROWS[None]] * 3),
        "attend",
        "value",
    ),
    "encoder": (EncoderLayer, (16, 2, 8, 0.1), within_a_radius, "mask_within", "self_attention"),
    "dropout": (Dropout, (0.1,), lambda layer: layer(ROWS), "forward", ""),
    "norm": (MLP, ([16, 8],), lambda layer: layer(ROWS), None, "norms.0"),
}


def output(layer, call, training):
    torch.manual_seed(0)
    with torch.set_grad_enabled(training):
        return call(copy.deepcopy(layer).train(training))


def assert_the_formula_runs(layer, call, training, unchanged, monkeypatch):
    found = output(layer, call, training)
    monkeypatch.setenv(SETTING, "0")
    assert not torch.allclose(found, output(unchanged, call, training), atol=1e-3)
    # Dropout in an unchanged child is still fused, and draws other masks.
    if not (training and isinstance(layer, EncoderLayer)):
        assert_close(found, output(layer, call, training), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("name", [name for name in LAYERS if LAYERS[name][3]])
def test_a_subclass_runs_its_own_formula(name, training, monkeypatch):
    kind, arguments, call, method, _ = LAYERS[name]

    def changed(self, *args):
        result = getattr(kind, method)(self, *args)
        assert torch.is_tensor(result)
        return ~result if result.dtype == torch.bool else -result

    unchanged = with_random_norms(kind(*arguments))
    layer = type("Changed", (kind,), {method: changed})(*arguments)
    layer.load_state_dict(unchanged.state_dict())
    assert (may_stand_in(unchanged, ROWS), may_stand_in(layer, ROWS)) == (True, False)
    assert_the_formula_runs(layer, call, training, unchanged, monkeypatch)


class Adapter(nn.Module):
    """Like LoRA's, it still shows the weights that it wraps."""

    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def __getattr__(self, name):
        shows = name in ("weight", "bias")
        return getattr(self.inner, name) if shows else super().__getattr__(name)

    def forward(self, *inputs):
        return -self.inner(*inputs)


def hook(layer, child):
    layer.get_submodule(child).register_forward_hook(lambda _, __, out: -out)


def adapt(layer, child):
    parent, _, name = child.rpartition(".")
    setattr(layer.get_submodule(parent), name, Adapter(layer.get_submodule(child)))


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("change", [hook, adapt])
@pytest.mark.parametrize("name", [name for name in LAYERS if LAYERS[name][4]])
def test_a_hooked_or_replaced_child_is_called(name, change, training, monkeypatch):
    kind, arguments, call, _, child = LAYERS[name]
    unchanged = with_random_norms(kind(*arguments))
    change(layer := copy.deepcopy(unchanged), child)
    assert_the_formula_runs(layer, call, training, unchanged, monkeypatch)


def test_what_leaves_a_layer_as_it_was_built(monkeypatch):
    layer = PointAttention(16)
    use_renorm(layer)
    layer.value.register_forward_hook(print).remove()
    assert may_stand_in(copy.deepcopy(layer).eval(), ROWS)
    with nn.modules.module.register_module_forward_hook(print):
        assert not may_stand_in(layer, ROWS)
    with monkeypatch.context() as patch:
        patch.setenv(SETTING, "0")
        assert not may_stand_in(layer, ROWS)
    parametrize.register_parametrization(layer.key, "weight", nn.Identity())
    assert not may_stand_in(layer, ROWS)


@pytest.mark.usefixtures("two_threads")
def test_the_kernels_can_be_kept_off_pytorchs_threads(monkeypatch):
    xyz = torch.rand(2, 20000, 3)
    expected = ops.farthest_point_sample(xyz, 500)
    monkeypatch.setattr(threads, "_start_team", team := mock.Mock())
    monkeypatch.setenv(threads.SETTING, "0")
    assert torch.equal(ops.farthest_point_sample(xyz, 500), expected)
    assert not team.called
    monkeypatch.delenv(threads.SETTING)
    threads._on_threads(print, 2)
    assert team.called
