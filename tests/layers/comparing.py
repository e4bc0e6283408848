"""Compares a layer with its twin."""

import torch
from torch.testing import assert_close


def with_random_norms(layer):
    """BatchNorm that is far from the identity, with scales of both signs."""
    for module in layer.modules():
        if isinstance(module, torch.nn.BatchNorm1d):
            for values in (module.weight.data, module.bias.data, module.running_mean):
                values.normal_()
            module.running_var.uniform_(0.5, 2)
    return layer


def relative_error(values, expected):
    return ((values - expected).norm() / expected.norm()).item()


def assert_same_step(layer, out, twin, expected):
    """The same output, running statistics and gradients."""
    grad = torch.randn_like(out)
    out.backward(grad)
    expected.backward(grad.to(expected.dtype))
    assert relative_error(out, expected) < 1e-5
    assert_close(layer.state_dict(), twin.state_dict(), check_dtype=False, atol=1e-5, rtol=1e-5)
    # As one vector, because the gradient of a bias before BatchNorm is rounding noise around 0.
    gradients = [
        torch.cat([p.grad.flatten() for p in module.parameters()]) for module in (layer, twin)
    ]
    assert relative_error(*gradients) < 1e-5
