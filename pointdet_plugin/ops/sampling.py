"""Farthest point sampling."""

import os
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .backends import HOST, kernels, sampling_backend
from .checks import check_finite, check_scenes
from .cpu import sampling as cpu
from .library import define_tensor_op, run_on_host
from .packing import Offsets, first_rows, pack


def _on_host(xyz: np.ndarray, offsets: np.ndarray, counts: list[int], threads: int) -> np.ndarray:
    check_finite(xyz=xyz)
    return cpu.farthest_point_sample(xyz, offsets, counts, threads)


def _run(xyz: Tensor, offsets: Tensor, counts: list[int]) -> Tensor:
    check_scenes(xyz, offsets.numpy(), wanted=np.array(counts))
    if (backend := sampling_backend(xyz.device)) != HOST and any(counts):
        return kernels(backend).farthest_point_sample(xyz, offsets.tolist(), counts)
    # torchrun gives PyTorch one thread, but a GPU must not wait for the scenes one by one.
    threads = torch.get_num_threads() if xyz.is_cpu else os.cpu_count()
    return run_on_host(_on_host, xyz, offsets, counts, threads)


_sample = define_tensor_op(
    "farthest_point_sample(Tensor xyz, Tensor offsets, SymInt[] counts) -> Tensor",
    _run,
    lambda xyz, offsets, counts: xyz.new_empty(sum(counts), dtype=torch.int64),
)


def farthest_point_sample(
    xyz: Tensor,  # (B, N, 3), or (N, 3)
    count: int | Sequence[int],  # a packed batch may give one for each scene
    offsets: Offsets = None,  # (B + 1,) scene boundaries of a packed batch
) -> Tensor:  # (B, count), or (total count,) rows of xyz
    """Pick each scene's first point, then always the point farthest from those picked.

    Once every distinct point is taken, the scene's first point repeats.
    """
    points, offsets = pack("xyz", xyz, offsets)
    if isinstance(count, Sequence):
        if xyz.dim() == 3:
            raise ValueError("a dense batch takes one count; pack the scenes to give one for each")
        counts = list(count)
    else:
        counts = [count] * (len(offsets) - 1)
    if any(scene_count < 0 for scene_count in counts):
        raise ValueError(f"count must not be negative, not {count}")
    picks = _sample(points, offsets, counts)
    if isinstance(count, Sequence) or xyz.dim() == 2:
        return picks
    return picks.view(xyz.shape[0], count) - first_rows(xyz, dims=2)
