"""The search ops on compiled mmcv's CUDA kernels, which take dense batches and write int32.

Its ball query keeps our contract. Its FPS and kNN break ties in no fixed way.
"""

from collections.abc import Iterator
from importlib import import_module
from itertools import accumulate, groupby
from typing import Any

import torch
from torch import Tensor

from .keys import on_its_gpu, scenes

MAX_K = 99  # its kNN has a heap of fixed size
MAX_QUERIES = 4096 * 512  # past one query for each thread, its kernels lose their place
MAX_SCENES = 65535
MAX_VALUES = 2**31 - 1


def _extension() -> Any:
    return import_module("mmcv._ext")  # not mmcv.ops, whose functions may be routed back to us


def _launch(kernel: str, *tensors: Tensor, **settings: float) -> None:
    with on_its_gpu(tensors[0]):
        getattr(_extension(), f"{kernel}_forward")(*tensors, **settings)


def _dense_runs(offsets: list[int], out_offsets: list[int]) -> Iterator[tuple[slice, slice, int]]:
    """The points, the results and the number of scenes in each run of scenes of equal sizes."""

    def shape(numbered: tuple[int, tuple[slice, slice]]) -> tuple[int, ...]:
        number, (points, out) = numbered
        size = points.stop - points.start
        return size, out.stop - out.start, points.start - number * size  # the last: no gap

    for _, run in groupby(enumerate(scenes(offsets, out_offsets)), shape):
        points, outs = zip(*(spans for _, spans in run), strict=True)
        yield (
            slice(points[0].start, points[-1].stop),
            slice(outs[0].start, outs[-1].stop),
            len(outs),
        )


def _as_rows(found: Tensor, points: slice) -> Tensor:
    """From (B, ...) indices within each scene."""
    size = (points.stop - points.start) // len(found)
    starts = torch.arange(points.start, points.stop, size, device=found.device)
    return (found.flatten(1) + starts[:, None]).flatten()


def farthest_point_sample(xyz: Tensor, offsets: list[int], counts: list[int]) -> Tensor:
    if xyz.numel() > MAX_VALUES:
        raise ValueError(f"mmcv's FPS takes at most {MAX_VALUES // 3:,} points")
    parts = []
    for points, out, b in _dense_runs(offsets, list(accumulate(counts, initial=0))):
        batch = xyz[points].contiguous().view(b, -1, 3)
        picks = xyz.new_zeros((b, (out.stop - out.start) // b), dtype=torch.int32)
        nearest = batch.new_full(batch.shape[:2], torch.inf)  # its own 1e10 would cap distances
        _launch(
            "furthest_point_sampling",
            batch,
            nearest,
            picks,
            b=b,
            n=batch.shape[1],
            m=picks.shape[1],
        )
        parts.append(_as_rows(picks, points))
    return torch.cat(parts)


def can_search(
    xyz: Tensor, offsets: list[int], queries: Tensor, _: list[int], k: int, *radii: float
) -> bool:
    too_large = max(xyz.numel(), len(queries) * k) > MAX_VALUES or len(offsets) > MAX_SCENES
    return not too_large and len(queries) <= MAX_QUERIES and (k <= MAX_K or bool(radii))


def search(
    xyz: Tensor,
    offsets: list[int],
    queries: Tensor,
    query_offsets: list[int],
    k: int,
    *radii: float,
) -> Tensor:
    parts = []
    for points, out, b in _dense_runs(offsets, query_offsets):
        batch, centres = (rows.contiguous().view(b, -1, 3) for rows in (xyz[points], queries[out]))
        found = xyz.new_zeros((*centres.shape[:2], k), dtype=torch.int32)
        sizes = {"b": b, "n": batch.shape[1], "m": centres.shape[1], "nsample": k}
        if radii:
            _launch(
                "ball_query",
                centres,
                batch,
                found,
                max_radius=radii[0],
                min_radius=radii[1],
                **sizes,
            )
        else:
            _launch("knn", batch, centres, found, xyz.new_zeros(found.shape), **sizes)
            if k > sizes["n"]:  # it pads with index 0
                found[..., sizes["n"] :] = found[..., sizes["n"] - 1, None]
        parts.append(_as_rows(found, points))
    return torch.cat(parts).view(-1, k)
