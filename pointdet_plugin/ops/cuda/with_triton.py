"""Launches the Triton kernels."""

from itertools import accumulate, pairwise

import torch
import triton
from torch import Tensor

from ..transfers import constant
from . import triton_kernels as kernels
from .keys import on_its_gpu, squared_radii, to_rows

MAX_K = 128  # a query's keys must fit in registers
MAX_SCENES = 65535  # a grid's second axis
# Fused multiply-adds would round distances unlike the CPU's, and break ties otherwise.
# A block has at most 1,024 threads, and AMD's warps have 64.
SAMPLE = {"block": 4096, "num_warps": 16, "enable_fp_fusion": False}
SEARCH = {"query_block": 32, "block": 128, "num_warps": 8, "enable_fp_fusion": False}


def farthest_point_sample(xyz: Tensor, offsets: list[int], counts: list[int]) -> Tensor:
    picks = xyz.new_empty(sum(counts), dtype=torch.int64)
    bounds = (constant(ends, picks) for ends in (offsets, list(accumulate(counts, initial=0))))
    nearest = xyz.new_full((len(xyz),), torch.inf)
    with on_its_gpu(xyz):
        launch = kernels.sample[(len(counts),)]
        launch(xyz.T.contiguous(), len(xyz), *bounds, nearest, picks, **SAMPLE)
    return picks


def can_search(
    xyz: Tensor, offsets: list[int], queries: Tensor, _: list[int], k: int, *radii: float
) -> bool:
    return k <= MAX_K and len(offsets) <= MAX_SCENES


def search(
    xyz: Tensor,
    offsets: list[int],
    queries: Tensor,
    query_offsets: list[int],
    k: int,
    *radii: float,
) -> Tensor:
    sizes = [stop - start for start, stop in pairwise(query_offsets)]
    keys = xyz.new_empty((len(queries), k), dtype=torch.int64)
    starts, query_starts = constant(offsets, keys), constant(query_offsets, keys)
    with on_its_gpu(xyz):
        kernels.search[(triton.cdiv(max(sizes), SEARCH["query_block"]), len(sizes))](
            *(xyz.T.contiguous(), len(xyz), starts, queries.contiguous(), query_starts, keys, k),
            *squared_radii(radii or (0, 0)),
            is_ball=bool(radii),
            slots=triton.next_power_of_2(k),
            **SEARCH,
        )
    first_rows = starts[:-1].repeat_interleave(query_starts.diff(), output_size=len(queries))
    return to_rows(keys.sort().values, first_rows[:, None], bool(radii))
