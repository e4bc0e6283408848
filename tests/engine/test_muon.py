import copy

import pytest
import torch
from mmdet3d.registry import MODELS
from torch import nn
from torch.testing import assert_close

from pointdet_plugin.engine.muon import MuonAdamW, orthogonalize
from pointdet_plugin.layers.roles import mark_as_outputs

from ..helpers import load_config


def step(model, optimiser):
    optimiser.zero_grad()
    model(torch.linspace(-1, 1, 40 * 32).view(40, 32).sin()).square().sum().backward()
    optimiser.step()


def test_singular_values_are_evened_and_their_vectors_kept():
    left, right = (torch.linalg.qr(torch.randn(rows, 16))[0] for rows in (40, 16))
    matrix = left * torch.logspace(-1.5, 0, 16) @ right.T
    values = left.T @ orthogonalize(matrix[None], iterations=5)[0] @ right
    assert_close(values, values.diag().diag(), atol=1e-4, rtol=0)
    assert 0.65 < values.diag().min() < values.diag().max() < 1.25


def test_wide_matrices_take_muon_and_the_rest_adamw():
    model = nn.Sequential(nn.Linear(32, 20), nn.Linear(20, 3))
    twin, start = copy.deepcopy(model), model[0].weight.detach().clone()
    step(model, MuonAdamW(model.parameters(), lr=0.1, weight_decay=0.5))
    step(twin, torch.optim.AdamW(twin.parameters(), lr=0.1, weight_decay=0.5))
    assert_close(list(model.parameters())[1:], list(twin.parameters())[1:])
    left, values, right = torch.linalg.svd(model[0].weight.grad.double(), full_matrices=False)
    values /= values.norm()
    for _ in range(3):  # the published quintic, on the singular values themselves
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    direction = (left * values @ right).float()
    assert_close(model[0].weight, start * 0.95 - 0.1 * 0.2 * 32**0.5 * direction)


def test_it_resumes_from_its_state():
    model = nn.Sequential(nn.Linear(32, 20), nn.Linear(20, 3))
    optimiser = MuonAdamW(model.parameters(), lr=0.1)
    step(model, optimiser)
    twin = copy.deepcopy(model)
    resumed = MuonAdamW(twin.parameters())
    resumed.load_state_dict(copy.deepcopy(optimiser.state_dict()))
    step(model, optimiser)
    step(twin, resumed)
    assert_close(twin.state_dict(), model.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("class_count", [15, 18])
@pytest.mark.parametrize(
    ("name", "head", "outputs"),
    [
        ("pointdet_rooms", "bbox_head", 2),
        ("3detr_rooms", "bbox_head", 1),
        ("ptv1_rooms-seg", "decode_head", 1),
        ("ptv1_objects-cls", "cls_head", 1),
    ],
)
def test_an_output_layer_takes_adamw_for_any_number_of_classes(name, head, outputs, class_count):
    model = MODELS.build(load_config(name, {f"model.{head}.num_classes": class_count}).model)
    for weight in model.parameters():
        weight.grad = torch.randn_like(weight)
    optimiser = MuonAdamW(model.parameters())
    optimiser.step()
    by_adamw = [weight for weight, state in optimiser.state.items() if "exp_avg_sq" in state]
    widths = [len(weight) for weight in by_adamw if weight.dim() > 1]
    assert widths.count(class_count + (name == "3detr_rooms")) == outputs
    assert len(by_adamw) < len(optimiser.state)


def test_a_run_that_gave_its_output_layer_to_muon_resumes_so():
    model = nn.Sequential(nn.Linear(32, 20), nn.Linear(20, 18))
    optimiser = MuonAdamW(model.parameters())
    step(model, optimiser)
    mark_as_outputs(model[1])
    step(model, optimiser)
    assert "exp_avg_sq" not in optimiser.state[model[1].weight]
