"""mmcv's public point ops on CPU tensors, against what its CUDA source computes."""

import sys
from types import SimpleNamespace

import mmcv.ops
import pytest
import torch
from mmdet3d.structures import DepthInstance3DBoxes
from torch.testing import assert_close

from pointdet_plugin.compat import mmcv_point_ops

from ..helpers import MMCV_LITE
from ..ops import twins
from ..ops.samples import cloud, random_boxes

XYZ = torch.stack([cloud("lattice", 300, seed) for seed in range(2)])
CENTRES = torch.cat([XYZ[:, :40], XYZ[:, :2] + 9], dim=1)  # the last two have empty balls


def test_furthest_point_sample():
    expected = torch.stack([twins.farthest_point_sample(scene, 50) for scene in XYZ]).int()
    assert_close(mmcv.ops.furthest_point_sample(XYZ, 50), expected)
    distances = torch.stack([twins.squared_distances(scene, scene) for scene in XYZ])
    assert_close(mmcv.ops.furthest_point_sample_with_dist(distances, 50), expected)


def test_knn_puts_k_first_and_pads_with_zero():
    expected = twins.knn(XYZ[1], CENTRES[1], 5).T.int()
    assert_close(mmcv.ops.knn(5, XYZ, CENTRES)[1], expected)
    assert_close(mmcv.ops.knn(5, XYZ.mT, CENTRES.mT, True)[1], expected)
    assert mmcv.ops.knn(4, torch.tensor([[[0.0, 0, 0], [1, 0, 0]]]))[0].T.tolist() == [
        [0, 1, 0, 0],
        [1, 0, 0, 0],
    ]


@pytest.mark.parametrize("min_radius", [0, 0.25, 0.4])
def test_ball_query(min_radius):
    squared = twins.squared_distances(XYZ[1], CENTRES[1])
    inside = (squared == 0) | ((squared >= min_radius**2) & (squared < 0.25))
    rows = [row.nonzero()[:, 0].tolist() or [0] for row in inside]
    found = mmcv.ops.ball_query(min_radius, 0.5, 12, XYZ, CENTRES)
    assert found.dtype == torch.int32
    assert found[1].tolist() == [(row + row[:1] * 12)[:12] for row in rows]


def test_stacked_ball_query_counts_within_scenes_and_marks_empty_balls():
    counts, centre_counts = torch.tensor([300, 300]).int(), torch.tensor([42, 42]).int()
    found = mmcv.ops.ball_query(
        0, 0.5, 12, XYZ.flatten(0, 1), CENTRES.flatten(0, 1), counts, centre_counts
    )
    expected = mmcv.ops.ball_query(0, 0.5, 12, XYZ, CENTRES)
    expected[:, -2:, 0] = -1
    assert_close(found, expected.flatten(0, 1))


def test_three_nn():
    distances, found = mmcv.ops.three_nn(CENTRES, XYZ)
    assert_close(found[1], twins.knn(XYZ[1], CENTRES[1], 3).int())
    assert_close(
        distances[1], twins.squared_distances(XYZ[1], CENTRES[1]).sort().values[:, :3].sqrt()
    )
    distances, found = mmcv.ops.three_nn(XYZ[:, 1:2].contiguous(), XYZ[:, :2])
    assert (found[0, 0].tolist(), distances[0, 0, 2]) == ([1, 0, 0], torch.inf)


@pytest.mark.parametrize("op", ["gather", "group", "interpolate", "stacked group"])
def test_lookups_and_their_gradients(op):
    features = torch.randn(2, 4, 9, dtype=torch.float64, requires_grad=True)
    indices, weights = torch.randint(9, (2, 6, 3)).int(), torch.rand(2, 6, 3).double()
    grouped = torch.stack([features[scene][:, indices[scene].long()] for scene in range(2)])
    counts = torch.tensor([9, 9]).int(), torch.tensor([6, 6]).int()
    call, expected = {
        "gather": (
            lambda f: mmcv.ops.gather_points(f, indices[..., 0].contiguous()),
            grouped[..., 0],
        ),
        "group": (lambda f: mmcv.ops.grouping_operation(f, indices), grouped),
        "interpolate": (
            lambda f: mmcv.ops.three_interpolate(f, indices, weights),
            (grouped * weights[:, None]).sum(-1),
        ),
        "stacked group": (
            lambda f: mmcv.ops.grouping_operation(
                f.mT.flatten(0, 1), indices.flatten(0, 1), *counts
            ),
            grouped.transpose(1, 2).flatten(0, 1),
        ),
    }[op]
    assert_close(call(features), expected)
    assert torch.autograd.gradcheck(call, features)


def test_points_in_boxes_takes_bottom_centres():
    """With compiled mmcv, `points_in_boxes_cpu` is mmcv's own, and so checks the other two."""
    xyz, boxes = cloud("uniform", 2000), random_boxes(12)
    expected = twins.points_in_boxes(xyz, boxes).int()
    stock = DepthInstance3DBoxes(boxes, origin=(0.5, 0.5, 0.5))
    assert_close(mmcv.ops.points_in_boxes_cpu(xyz[None], stock.tensor[None])[0], expected)
    assert_close(stock.points_in_boxes_all(xyz), expected)
    first = [row.index(1) if 1 in row else -1 for row in expected.tolist()]
    assert stock.points_in_boxes_part(xyz).tolist() == first


@pytest.mark.parametrize("op", ["points_in_boxes_all", "points_in_boxes_cpu"])
def test_top_and_bottom_count_but_sides_and_negative_sizes_do_not(op):
    xyz = torch.tensor([[[0.0, 0, 0], [0, 0, 2], [1, 0, 1], [0, -1, 1]]])
    boxes = torch.tensor([[[0.0, 0, 0, 2, 2, 2, 0], [0, 0, 0, -2, 2, 2, 0]]])
    assert getattr(mmcv.ops, op)(xyz, boxes)[0].T.tolist() == [[1, 1, 0, 0], [0, 0, 0, 0]]


def test_calls_that_compiled_mmcv_serves_are_not_changed(monkeypatch):
    monkeypatch.setattr(mmcv_point_ops, "is_lite", lambda: False)
    names = ("ball_query_forward", "points_in_boxes_cpu_forward", "nms")
    compiled = SimpleNamespace(**{name: lambda *args, **kwargs: "mmcv" for name in names})
    routed = mmcv_point_ops.RoutedExtension(compiled)
    assert routed.ball_query_forward(torch.empty(1, device="meta")) == "mmcv"
    assert routed.points_in_boxes_cpu_forward(XYZ) == routed.nms(XYZ) == "mmcv"


@pytest.mark.skipif(MMCV_LITE, reason="needs compiled mmcv")
def test_the_compiled_module_is_not_altered():
    assert (
        type(sys.modules["mmcv._ext"].ball_query_forward).__name__ == "builtin_function_or_method"
    )
