import copy

import torch
from torch import nn
from torch.testing import assert_close

from pointdet_plugin.engine.muon import MuonAdamW, evened


def step(model, optimiser):
    optimiser.zero_grad()
    model(torch.linspace(-1, 1, 40 * 32).view(40, 32).sin()).square().sum().backward()
    optimiser.step()


def test_singular_values_are_evened_and_their_vectors_kept():
    left, right = (torch.linalg.qr(torch.randn(rows, 16))[0] for rows in (40, 16))
    matrix = left * torch.logspace(-1.5, 0, 16) @ right.T
    values = left.T @ evened(matrix[None], iterations=5)[0] @ right
    assert_close(values, values.diag().diag(), atol=1e-4, rtol=0)
    assert 0.65 < values.diag().min() < values.diag().max() < 1.25


def test_wide_matrices_take_muon_and_the_rest_adamw():
    model = nn.Sequential(nn.Linear(32, 20), nn.Linear(20, 3))
    twin, start = copy.deepcopy(model), model[0].weight.detach().clone()
    step(model, MuonAdamW(model.parameters(), lr=0.1, weight_decay=0.5))
    step(twin, torch.optim.AdamW(twin.parameters(), lr=0.1, weight_decay=0.5))
    assert_close(list(model.parameters())[1:], list(twin.parameters())[1:])
    direction = evened(model[0].weight.grad[None], iterations=3)[0]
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
