import pytest
import torch
from torch.testing import assert_close

from pointdet_plugin.ops import attention
from pointdet_plugin.ops.dropout import hashed_dropout
from pointdet_plugin.ops.pooling import segment_max

pytestmark = pytest.mark.usefixtures("two_threads")


def kept_weights(shape, rate):
    """Which weights the op keeps for the current seed, seen by attending evenly to an identity."""
    scenes, heads, queries, keys = shape
    zeros, identity = torch.zeros(scenes, heads, max(queries, keys), 1), torch.eye(keys)
    arguments = zeros[:, :, :queries], zeros[:, :, :keys], identity.expand(scenes, heads, -1, -1)
    return attention.attention_with_dropout(*arguments, None, rate) > 0


@pytest.mark.parametrize("masked", [False, True])
def test_attention_with_dropout_equals_its_twin(masked, monkeypatch):
    monkeypatch.setattr(attention, "PIECE_FLOATS", 200)
    query, key, value = (torch.randn(2, 3, size, 8, requires_grad=True) for size in (11, 40, 40))
    mask = torch.rand(2, 1, 11, 40) < (0.6 if masked else 2)
    torch.manual_seed(1)
    kept = kept_weights((2, 3, 11, 40), 0.3)
    torch.manual_seed(1)
    out = attention.attention_with_dropout(query, key, value, mask if masked else None, 0.3)

    logits = (query @ key.mT / 8**0.5).masked_fill(~mask, -torch.inf)
    expected = (logits.softmax(-1) * kept / 0.7) @ value
    grad = torch.randn_like(out)
    assert_close(out, expected)
    assert_close(
        *(torch.autograd.grad(result, (query, key, value), grad) for result in (out, expected))
    )


def test_dropout_has_its_rate_and_no_pattern():
    first, second = (kept_weights((1, 2, 512, 512), 0.1).float()[0] for _ in range(2))
    assert first.mean().item() == pytest.approx(0.9, abs=0.002)
    for other in (second, first.roll(1, 0), first.roll(1, 1), first.roll(1, 2)):
        assert torch.corrcoef(torch.stack([first.flatten(), other.flatten()]))[0, 1].abs() < 0.006


def test_segment_max_equals_its_twin():
    sizes = torch.randint(1, 40, (500,))
    rows = torch.randn(int(sizes.sum()), 19, requires_grad=True)
    out, expected = (
        segment_max(rows, sizes),
        torch.stack([run.amax(0) for run in rows.split(sizes.tolist())]),
    )
    assert torch.equal(out, expected)
    assert torch.equal(*(torch.autograd.grad(result.sum(), rows)[0] for result in (out, expected)))


def test_segment_max_does_not_hide_nan():
    rows = torch.tensor([[torch.nan, 1, 1], [2, torch.nan, 2], [3, 3, 3]])
    assert segment_max(rows, torch.tensor([3])).isnan().tolist() == [[True, True, False]]


def test_plain_dropout_passes_gradients_where_it_passes_values():
    values = (torch.rand(3, 200, 64) + 1).mT.requires_grad_()
    out = hashed_dropout(values, 0.3)
    out.backward(torch.ones_like(out))
    assert (out > 0).float().mean().item() == pytest.approx(0.7, abs=0.01)
    assert_close(out, values * (out > 0) / 0.7)
    assert_close(values.grad, (out > 0) / 0.7)
