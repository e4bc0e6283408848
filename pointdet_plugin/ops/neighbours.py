"""k nearest neighbours and ball query."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .backends import HOST, kernels, search_backend
from .checks import check_finite, check_scenes, scene_sizes
from .cpu import neighbours as cpu
from .library import define_tensor_op, run_on_host
from .packing import Offsets, first_rows, pack


def _on_host(xyz: np.ndarray, offsets: np.ndarray, queries: np.ndarray, *rest: Any) -> np.ndarray:
    check_finite(xyz=xyz, queries=queries)
    return cpu.search(xyz, offsets, queries, *rest)


def _run(
    xyz: Tensor, offsets: Tensor, queries: Tensor, query_offsets: Tensor, *rest: Any
) -> Tensor:
    wanted = scene_sizes("query_offsets", query_offsets.numpy(), len(queries))
    check_scenes(xyz, offsets.numpy(), wanted)
    job = xyz, offsets.tolist(), queries, query_offsets.tolist(), *rest
    scene_size = int(np.diff(offsets.numpy()).max(initial=0))
    backend = search_backend(xyz.device, scene_size, lambda module: module.can_search(*job))
    if backend != HOST and len(queries):
        return kernels(backend).search(*job)
    return run_on_host(_on_host, xyz, offsets, queries, query_offsets, *rest)


def _meta(xyz: Tensor, _: Tensor, queries: Tensor, __: Tensor, k: int, *radii: float) -> Tensor:
    return xyz.new_empty((queries.shape[0], k), dtype=torch.int64)


_ARGUMENTS = "Tensor xyz, Tensor offsets, Tensor queries, Tensor query_offsets, SymInt k"
_knn = define_tensor_op(f"knn({_ARGUMENTS}) -> Tensor", _run, _meta)
_ball_query = define_tensor_op(
    f"ball_query({_ARGUMENTS}, float radius, float min_radius) -> Tensor", _run, _meta
)


def _search(
    op: Callable[..., Tensor],
    xyz: Tensor,
    offsets: Offsets,
    queries: Tensor,
    query_offsets: Offsets,
    k: int,
    *radii: float,
) -> Tensor:
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    if xyz.shape[:-2] != queries.shape[:-2]:
        raise ValueError(
            f"xyz {tuple(xyz.shape)} and queries {tuple(queries.shape)} must hold the same scenes"
        )
    if xyz.device != queries.device:
        raise ValueError(f"xyz is on {xyz.device}, but the queries are on {queries.device}")
    if (offsets is None) != (query_offsets is None):
        raise ValueError("a packed batch needs both offsets and query_offsets")
    found = op(*pack("xyz", xyz, offsets), *pack("queries", queries, query_offsets), k, *radii)
    if xyz.dim() == 2:
        return found
    return found.view(*queries.shape[:2], k).sub_(first_rows(xyz, dims=3))


def knn(
    xyz: Tensor,  # (B, N, 3), or (N, 3)
    queries: Tensor,  # (B, M, 3), or (M, 3)
    k: int,
    offsets: Offsets = None,  # (B + 1,) scene boundaries of a packed batch
    query_offsets: Offsets = None,
) -> Tensor:  # (B, M, k), or (M, k) rows of xyz
    """Each query's k nearest points, nearest first. With fewer than k, the last one repeats."""
    return _search(_knn, xyz, offsets, queries, query_offsets, k)


def ball_query(
    xyz: Tensor,  # (B, N, 3), or (N, 3)
    queries: Tensor,  # (B, M, 3), or (M, 3)
    radius: float,
    k: int,
    offsets: Offsets = None,  # (B + 1,) scene boundaries of a packed batch
    query_offsets: Offsets = None,
    min_radius: float = 0.0,  # leaves out nearer points, except those at the query itself
) -> Tensor:  # (B, M, k), or (M, k) rows of xyz
    """The first k points, in index order, strictly within `radius` of each query.

    With fewer than k, the first one repeats. An empty ball gives the scene's first point.
    """
    if not 0 <= min_radius < radius:
        raise ValueError(f"radius must be positive and over min_radius={min_radius}, not {radius}")
    return _search(_ball_query, xyz, offsets, queries, query_offsets, k, radius, min_radius)


def gather_points(values: Tensor, indices: Tensor) -> Tensor:
    """Look up (B, ...) indices in (B, N, C) values, or (...) indices in (N, C) values."""
    rows = indices + first_rows(values, indices.dim()) if values.dim() == 3 else indices
    return values.flatten(0, -2).index_select(0, rows.flatten()).unflatten(0, indices.shape)
