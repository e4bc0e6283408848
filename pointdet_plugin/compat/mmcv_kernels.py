"""mmcv's point kernels, rebuilt on our ops with the meaning that its CUDA source gives them.

Each has the name and arguments of its original, and likewise writes into a tensor that it is given.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .. import ops


def _spread(indices: Tensor, channels: int) -> Tensor:
    """(B, ...) indices as (B, C, M), for the last axis of (B, C, N) features."""
    return indices.flatten(1).long()[:, None].expand(-1, channels, -1)


def gather_points_forward(features: Tensor, indices: Tensor, out: Tensor, **_: Any) -> None:
    torch.gather(features, 2, _spread(indices, features.shape[1]), out=out.flatten(2))


def gather_points_backward(grad: Tensor, indices: Tensor, out: Tensor, **_: Any) -> None:
    out.scatter_add_(2, _spread(indices, out.shape[1]), grad.flatten(2))


group_points_forward = gather_points_forward
group_points_backward = gather_points_backward


def three_interpolate_forward(
    features: Tensor, indices: Tensor, weights: Tensor, out: Tensor, **_: Any
) -> None:
    out.zero_()
    for corner, weight in zip(indices.unbind(2), weights.unbind(2), strict=True):
        out.addcmul_(features.gather(2, _spread(corner, out.shape[1])), weight[:, None])


def three_interpolate_backward(
    grad: Tensor, indices: Tensor, weights: Tensor, out: Tensor, **_: Any
) -> None:
    for corner, weight in zip(indices.unbind(2), weights.unbind(2), strict=True):
        gather_points_backward(grad * weight[:, None], corner, out)


def nearest(xyz: Tensor, queries: Tensor, k: int) -> Tensor:
    """kNN as mmcv pads it: with index 0."""
    found = ops.knn(xyz, queries, k)
    found[..., xyz.shape[1] :] = 0
    return found


def three_nn_forward(queries: Tensor, xyz: Tensor, squared: Tensor, out: Tensor, **_: Any) -> None:
    found = nearest(xyz, queries, 3)
    out.copy_(found)
    squared.copy_((ops.gather_points(xyz, found) - queries[:, :, None]).square().sum(-1))
    squared[..., xyz.shape[1] :] = torch.inf


def ball_query_forward(
    queries: Tensor, xyz: Tensor, out: Tensor, *, min_radius: float, max_radius: float, **_: Any
) -> None:
    out.copy_(ops.ball_query(xyz, queries, max_radius, out.shape[-1], min_radius=min_radius))


def furthest_point_sampling_with_dist_forward(
    distances: Tensor, nearest_pick: Tensor, out: Tensor, **_: Any
) -> None:
    scenes = torch.arange(len(out), device=out.device)
    for turn in range(1, out.shape[1]):
        nearest_pick = nearest_pick.minimum(distances[scenes, out[:, turn - 1].long()])
        out[:, turn] = nearest_pick.argmax(1)


def _offsets(counts: Tensor) -> Tensor:
    return functional.pad(counts.cumsum(0), (1, 0))


def _first_rows(counts: Tensor, query_counts: Tensor) -> Tensor:
    """(M, 1): for each query of a stacked batch, the first row of its scene."""
    return _offsets(counts)[:-1].repeat_interleave(query_counts.long())[:, None]


def stack_ball_query_forward(
    queries: Tensor,
    query_counts: Tensor,
    xyz: Tensor,
    counts: Tensor,
    out: Tensor,
    *,
    max_radius: float,
    nsample: int,
) -> None:
    found = ops.ball_query(
        xyz, queries, max_radius, nsample, _offsets(counts), _offsets(query_counts)
    )
    out.copy_(found - _first_rows(counts, query_counts))
    squared = (xyz[found[:, 0]] - queries).square().sum(1)
    out[squared >= squared.new_tensor(max_radius).square(), 0] = -1  # marks an empty ball


def _stacked_rows(indices: Tensor, counts: Tensor, query_counts: Tensor) -> tuple[Tensor, Tensor]:
    """The rows that (M, K) indices name, and which lie in their scene. The others give 0."""
    in_scene = indices < counts.repeat_interleave(query_counts.long())[:, None]
    return (indices + _first_rows(counts, query_counts)) * in_scene, in_scene[..., None]


def stack_group_points_forward(
    features: Tensor, counts: Tensor, indices: Tensor, query_counts: Tensor, out: Tensor, **_: Any
) -> None:
    rows, in_scene = _stacked_rows(indices, counts, query_counts)
    out.copy_((features[rows] * in_scene).mT)


def stack_group_points_backward(
    grad: Tensor, indices: Tensor, query_counts: Tensor, counts: Tensor, out: Tensor, **_: Any
) -> None:
    rows, in_scene = _stacked_rows(indices, counts, query_counts)
    out.index_put_((rows,), grad.mT * in_scene, accumulate=True)


def inside(xyz: Tensor, boxes: Tensor) -> Tensor:
    """(B, N, K) for bottom-centred (B, K, 7) boxes. Top and bottom count, but not the sides."""
    centred = boxes.to("cpu", torch.float32, copy=True)
    centred[..., 2] += centred[..., 5] / 2
    centred = centred.double()
    centred[..., 3:5] *= 1 - 1e-12
    solid = (boxes[..., 3] > 0) & (boxes[..., 4] > 0) & (boxes[..., 5] >= 0)
    return ops.points_in_boxes(xyz, centred) & solid[:, None]


def points_in_boxes_cpu_forward(boxes: Tensor, xyz: Tensor, out: Tensor) -> None:
    out.copy_(inside(xyz[None], boxes[None])[0].T)
