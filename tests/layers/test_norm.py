import copy

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from pointdet_plugin.layers.norm import norm_relu
from pointdet_plugin.layers.renorm import BatchRenorm

pytestmark = pytest.mark.usefixtures("two_threads")


def twin(norm, features):
    return norm(features.flatten(0, -2)).relu().view(features.shape)


@pytest.mark.parametrize("shape", [(2, 5), (3, 7, 33), (300_000, 4)])
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("kind", [nn.BatchNorm1d, BatchRenorm])
def test_equals_its_float64_twin(shape, training, kind):
    norm = kind(shape[-1]).train(training)
    norm.num_batches_tracked += 5
    nn.init.normal_(norm.weight)
    nn.init.normal_(norm.bias)
    exact_norm = copy.deepcopy(norm).double()
    features = (torch.randn(shape) + 3).requires_grad_()
    exact_features = features.detach().double().requires_grad_()

    out, expected = norm_relu(norm, features), twin(exact_norm, exact_features)
    grad = torch.randn(shape) * (expected > 1e-3)  # at the ReLU's corner, rounding picks the side
    out.backward(grad)
    expected.backward(grad.double())

    close = {"check_dtype": False, "atol": 2e-5, "rtol": 1e-4}
    assert_close(out, expected, **close)
    assert_close(features.grad, exact_features.grad, **close)
    assert_close(norm.state_dict(), exact_norm.state_dict(), **close)
    if training:
        assert_close(norm.weight.grad, exact_norm.weight.grad, **close)
        assert_close(norm.bias.grad, exact_norm.bias.grad, **close)


def test_nan_is_not_hidden():
    features = torch.randn(10, 3)
    features[4, 1] = torch.nan
    assert norm_relu(nn.BatchNorm1d(3), features).isnan().any(0).tolist() == [False, True, False]


def test_renorm_gives_in_training_what_it_gives_in_testing():
    norm = BatchRenorm(4)
    nn.init.normal_(norm.weight)
    for shift in (0, 5, -3):  # scenes that differ
        rows = (torch.randn(50, 4) * (1 + abs(shift)) + shift).requires_grad_()
        out = norm.train()(rows)
        assert_close(out, norm.eval()(rows))
        out.backward(torch.randn(50, 4))
        assert rows.grad.sum(0).abs().max() < 1e-4  # as in BatchNorm, no pull on the batch's mean
    assert norm.running_mean.mean().item() == pytest.approx(2 / 3, abs=0.5)
