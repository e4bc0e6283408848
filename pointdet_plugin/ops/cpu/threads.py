"""Runs kernels side by side, on as many threads as PyTorch uses.

Kernels release the GIL, so Python threads do. Numba's own pools would not: its OpenMP pool kills
forked data workers, and its work queue aborts when two threads call at once.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import torch

MIN_PARALLEL_WORK = (
    200_000  # about nanoseconds; under this, waking a thread costs more than it saves
)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pointdet")


def thread_count(work: int) -> int:
    return max(1, min(torch.get_num_threads(), work // MIN_PARALLEL_WORK))


def split(start: int, stop: int, parts: int) -> list[slice]:
    """Cut a range into at most `parts` slices of about equal length."""
    step = max(1, -((start - stop) // parts))
    return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]


def parallel_map(function: Callable[..., Any], calls: Sequence[tuple], work: int) -> list:
    """Return `[function(*call) for call in calls]`. `work` is a rough total in nanoseconds."""
    results: list = [None] * len(calls)
    pending = iter(range(len(calls)))

    def drain() -> None:
        for position in pending:
            results[position] = function(*calls[position])

    helper_count = min(thread_count(work), len(calls)) - 1
    helpers = [_pool(os.getpid()).submit(drain) for _ in range(helper_count)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results
