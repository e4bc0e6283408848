import math

import pytest
import torch
from torch.testing import assert_close

from pointdet_plugin.models.coders import BoxReference, RelativeBoxCoder
from pointdet_plugin.ops import box_iou_3d


def boxes(oriented, count=200):
    yaws = (torch.rand(count, 1) * 14 - 7) * oriented
    return torch.cat([torch.rand(count, 3) / 4, 0.2 + 2 * torch.rand(count, 3), yaws], dim=1)


def near(priors):
    return BoxReference(None, priors)  # this coder reads no bounds


@pytest.mark.parametrize("oriented", [False, True])
def test_decoding_gives_the_same_box(oriented):
    coder, true, priors = RelativeBoxCoder(oriented), boxes(oriented), boxes(oriented)
    true[:20, 4] = true[:20, 3]  # squares
    codes = coder.encode(true, near(priors))
    assert {name: code.shape[1] for name, code in codes.items()} == coder.code_widths
    assert box_iou_3d(coder.decode(codes, near(priors)), true, paired=True).min() > 0.9999


@pytest.mark.parametrize("oriented", [False, True])
def test_zero_codes_give_the_prior(oriented):
    coder, priors = RelativeBoxCoder(oriented), boxes(oriented)
    zeros = {name: torch.zeros(200, width) for name, width in coder.code_widths.items()}
    assert_close(coder.decode(zeros, near(priors)), priors)


def test_every_way_to_write_a_box_has_the_same_codes():
    coder, true, priors = RelativeBoxCoder(oriented=True), boxes(True), boxes(True)
    quarter = true[:, [0, 1, 2, 4, 3, 5, 6]] + torch.tensor([0] * 6 + [math.pi / 2])
    assert_close(
        coder.encode(quarter, near(priors)), coder.encode(true, near(priors)), atol=1e-4, rtol=0
    )


def test_codes_do_not_depend_on_the_unit():
    coder, true, priors = RelativeBoxCoder(oriented=True), boxes(True), boxes(True)
    scale = torch.tensor([0.02] * 6 + [1])
    assert_close(coder.encode(true * scale, near(priors * scale)), coder.encode(true, near(priors)))


def test_extreme_input_stays_finite():
    coder, priors = RelativeBoxCoder(oriented=True), boxes(True, 1)
    codes = coder.encode(torch.tensor([[1e6, 0, 0, 0, 0, 0, 0]]), near(priors))
    assert all(code.isfinite().all() for code in codes.values())
    assert (
        coder.decode({name: 1e4 + code for name, code in codes.items()}, near(priors))
        .isfinite()
        .all()
    )
