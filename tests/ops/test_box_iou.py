import math

import pytest
import torch
from torch.testing import assert_close

from pointdet_plugin import ops

from . import twins
from .samples import degenerate_boxes, random_boxes


@pytest.fixture(params=["without gradients", "with gradients"])
def scores(request, device):
    """IoU and GIoU, stacked last. On a CPU the two cases take different paths."""

    def compute(a, b, paired=False):
        a = a.to(device).clone().requires_grad_(request.param == "with gradients")
        both = [op(a, b.to(device), paired) for op in (ops.box_iou_3d, ops.box_giou_3d)]
        return torch.stack(both, dim=-1).detach().cpu()

    return compute


@pytest.mark.parametrize("make", [random_boxes, degenerate_boxes])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float64, 1e-7)])
def test_agrees_with_shapely(scores, make, dtype, tolerance):
    a, b = make(40).to(dtype), make(30, seed=1).to(dtype)
    expected = torch.tensor([[twins.iou_and_giou(p, q) for q in b] for p in a], dtype=dtype)
    assert (expected[..., 0] > 0.05).sum() > 100
    assert_close(scores(a, b), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    "box",
    [
        [11.897, 3.263, -2.118, 0.306, 0.19, 0.382],
        [1000, -2000, 5, 0.04, 0.04, 0.04],
        [0, 0, 0, 5, 0.01, 2],
    ],
)
def test_a_box_scores_one_against_itself_at_any_yaw(scores, box):
    boxes = torch.tensor([[*box, yaw] for yaw in torch.linspace(-7, 7, 301).tolist()])
    assert_close(scores(boxes, boxes, paired=True), torch.ones(301, 2), atol=1e-5, rtol=0)


def test_a_cube_at_plus_and_minus_45_degrees_scores_one(scores):
    cubes = torch.tensor([[0, 0, 0, 2, 2, 2, math.pi / 4], [0, 0, 0, 2, 2, 2, -math.pi / 4]])
    assert_close(scores(cubes, cubes), torch.ones(2, 2, 2), atol=1e-5, rtol=0)


@pytest.mark.parametrize("shift", [(2, 0, 0), (0, -2, 0), (0, 0, 2), (2, 2, 0), (2, 1, 1)])
def test_boxes_that_only_touch_have_iou_zero(scores, shift):
    a, b = torch.tensor([[0.0, 0, 0, 2, 2, 2, 0]]), torch.tensor([[*shift, 2.0, 2, 2, 0]])
    assert scores(a, b)[0, 0, 0] == 0


def test_aligned_boxes_get_the_usual_giou(scores):
    a, b = torch.tensor([[0.0, 0, 0, 2, 2, 2, 0]]), torch.tensor([[1.0, 1, 1, 2, 2, 2, 0]])
    assert scores(a, b)[0, 0].tolist() == pytest.approx([1 / 15, 1 / 15 - 12 / 27])


def test_boxes_without_volume_overlap_nothing(scores):
    boxes = torch.tensor([[0.0, 0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 0, 1, 1], [0, 0, 0, 1, 1, 0, 0]])
    result = scores(boxes, torch.cat([boxes, torch.tensor([[0.0, 0, 0, 2, 2, 2, 0]])]))
    assert result[..., 0].abs().max() < 1e-6
    assert result.isfinite().all()


@pytest.mark.parametrize("column", range(7))
def test_nan_is_not_hidden(scores, column):
    a = random_boxes(1)
    b = a.clone()
    b[0, column] = torch.nan
    assert scores(a, b).isnan().all()


def test_batches_broadcast_and_may_be_empty(scores):
    a, b = random_boxes(24).view(2, 3, 4, 7), random_boxes(15, seed=1).view(3, 5, 7)
    assert_close(scores(a, b)[1, 2], scores(a[1, 2], b[2]))
    assert_close(scores(a, a.flip(0), paired=True)[0, 1], scores(a[0, 1], a[1, 1]).diagonal().T)
    assert scores(a[:, :, :0], b).shape == (2, 3, 0, 5, 2)
    assert scores(a, b[:, :0]).shape == (2, 3, 4, 0, 2)


@pytest.mark.parametrize("op", [ops.box_iou_3d, ops.box_giou_3d])
class TestGradients:
    def test_match_finite_differences(self, op):
        a, b = (random_boxes(25, seed, spread=1).double().requires_grad_() for seed in (0, 1))
        assert torch.autograd.gradcheck(lambda a, b: op(a, b, paired=True), (a, b))

    def test_match_finite_differences_for_parallel_edges(self, op):
        a, b = (
            random_boxes(25, seed, spread=1).double()[:, :6].requires_grad_() for seed in (0, 1)
        )

        def aligned(a, b):
            return op(*(torch.nn.functional.pad(boxes, (0, 1)) for boxes in (a, b)), paired=True)

        assert torch.autograd.gradcheck(aligned, (a, b))

    def test_stay_small_for_coincident_edges(self, op):
        a = degenerate_boxes(60).float().repeat_interleave(60, dim=0).requires_grad_()
        op(a, degenerate_boxes(60).float().repeat(60, 1), paired=True).sum().backward()
        assert a.grad.abs().max() < 20


def test_compiles_into_one_graph():
    a, b = random_boxes(5), random_boxes(6, seed=1)
    compiled = torch.compile(ops.box_giou_3d, fullgraph=True, backend="aot_eager")
    assert_close(compiled(a, b), ops.box_giou_3d(a, b))


def test_bad_shapes_are_named():
    boxes = random_boxes(3)
    with pytest.raises(ValueError, match=r"b must have shape \(\.\.\., 7\)"):
        ops.box_iou_3d(boxes, boxes[:, :6])
    with pytest.raises(ValueError, match="paired boxes need one shape"):
        ops.box_iou_3d(boxes, boxes[:2], paired=True)


@pytest.mark.parametrize("op", [ops.box_iou_3d, ops.box_giou_3d])
@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_paired_gradients_equal_those_of_the_formulas(op, scale):
    pair = torch.rand(2, 300, 7) + torch.tensor([50, 0, 0, 0.1, 0.1, 0.1, 0])
    pair = (pair * torch.tensor([scale] * 6 + [6])).requires_grad_()
    weights = torch.randn(300).relu()
    gradients = [
        torch.autograd.grad((op(*boxes, paired=True) * weights).sum(), pair)[0]
        for boxes in (pair, pair.double())
    ]
    assert gradients[1].abs().max() > 0.1
    assert_close(*gradients, atol=1e-5 * gradients[1].abs().max(), rtol=1e-4)


@pytest.mark.parametrize("score", [ops.box_iou_3d, ops.box_giou_3d])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("paired", [False, True])
def test_the_short_form_equals_the_long_one_at_yaw_0(score, dtype, paired):
    a, b = (random_boxes(60, seed).to(dtype).requires_grad_() for seed in (0, 1))
    short = score(a, b, paired, oriented=False)
    long = score(*(boxes * torch.tensor([1] * 6 + [0]) for boxes in (a, b)), paired)
    torch.testing.assert_close(short, long)
    gradients = [torch.autograd.grad(scores.sum(), (a, b)) for scores in (short, long)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
