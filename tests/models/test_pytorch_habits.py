"""What people do with any PyTorch model."""

import copy

import pytest
import torch
from torch.testing import assert_close

from .test_devices import model_and_batch

MODELS = ["3detr_rooms", "pointdet_rooms", "ptv1_rooms-seg"]


@pytest.mark.parametrize("name", MODELS)
def test_a_second_backward_pass_gives_the_same_gradients(name):
    model, points, samples = model_and_batch(name, 600)
    loss = model.parse_losses(model({"points": points}, samples, "loss"))[0]
    statistics = copy.deepcopy(model.state_dict())
    first, second = (
        torch.autograd.grad(loss, list(model.parameters()), retain_graph=True) for _ in range(2)
    )
    assert_close(first, second, atol=0, rtol=0)
    assert_close(model.state_dict(), statistics, atol=0, rtol=0)


@pytest.mark.parametrize("name", MODELS)
def test_tracing_a_backbone_is_refused(name):
    model, points, _ = model_and_batch(name, 600)
    with pytest.raises(RuntimeError, match=r"torch\.jit\.trace .* wrong numbers"):
        torch.jit.trace(model.backbone.eval(), torch.stack(points), strict=False)
