"""Runs kernels side by side, on as many threads as PyTorch uses. Kernels release the GIL.

Numba's own pools would not do: its OpenMP pool kills forked data workers, and its work queue aborts
when two threads call at once.
"""

import ctypes
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import numpy as np
import torch

SETTING = "POINTDET_OPENMP"  # 0 keeps the kernels off PyTorch's OpenMP threads
MIN_PARALLEL_WORK = 100_000  # about nanoseconds; under this, a thread costs more than it saves

_IMPORTING_PROCESS = os.getpid()
_TeamTask = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_start_team: Any = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pointdet")


def _may_use_team() -> bool:
    """A forked process has lost the team's threads."""
    return (
        bool(_start_team) and os.getpid() == _IMPORTING_PROCESS and os.environ.get(SETTING) != "0"
    )


def _on_threads(task: Callable[[], None], count: int) -> None:
    if count <= 1:
        task()
    elif _may_use_team() and count <= torch.get_num_threads():
        # PyTorch's OpenMP threads spin after each op. Threads of our own would fight them for the
        # cores, and lose more than they gain, so the work goes to those very threads.
        _start_team(_TeamTask(lambda _: task()), None, torch.get_num_threads(), 0)
    else:
        helpers = [_pool(os.getpid()).submit(task) for _ in range(count - 1)]
        task()
        wait(helpers)


def thread_count(work: int, threads: int | None = None) -> int:
    return max(1, min(threads or torch.get_num_threads(), work // MIN_PARALLEL_WORK))


def split(start: int, stop: int, parts: int) -> list[slice]:
    """Cut a range into at most `parts` slices of about equal length."""
    step = max(1, -((start - stop) // parts))
    return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]


def parallel_map(
    function: Callable[..., Any], calls: Sequence[tuple], work: int, threads: int | None = None
) -> list:
    """Return `[function(*call) for call in calls]`. `work` is a rough total in nanoseconds."""
    results: list = [None] * len(calls)
    pending = iter(range(len(calls)))
    errors: list[BaseException] = []

    def drain() -> None:
        try:
            for position in pending:
                results[position] = function(*calls[position])
        except BaseException as error:  # it cannot pass through OpenMP
            errors.append(error)

    _on_threads(drain, min(thread_count(work, threads), len(calls)))
    if errors:
        raise errors[0]
    return results


def over_rows(
    function: Callable[..., Any],
    arrays: Sequence[np.ndarray],
    *shared: Any,
    work: int | None = None,
) -> list:
    """Call `function(*arrays, *shared)` on a share of the arrays' rows in each thread."""
    work = arrays[0].size if work is None else work
    parts = split(0, len(arrays[0]), thread_count(work))
    return parallel_map(function, [(*(a[part] for a in arrays), *shared) for part in parts], work)
