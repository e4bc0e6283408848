"""The maximum over runs of rows."""

import numpy as np

from .jit import kernel
from .threads import over_rows


@kernel
def _pool(
    ends: np.ndarray, sizes: np.ndarray, top: np.ndarray, winners: np.ndarray, rows: np.ndarray
) -> None:
    for run in range(len(ends)):
        first = np.uint64(ends[run] - sizes[run])
        for c in range(rows.shape[1]):
            top[run, c], winners[run, c] = rows[first, c], first
        for row in range(first, np.uint64(ends[run])):
            for c in range(rows.shape[1]):
                value, best, winner = rows[row, c], top[run, c], winners[run, c]
                wins = (value > best) | (value != value)  # as in PyTorch, NaN wins
                top[run, c] = value if wins else best
                winners[run, c] = np.int32(row) if wins else winner


def segment_argmax(rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    top = np.empty((len(sizes), rows.shape[1]), rows.dtype)
    winners = np.empty(top.shape, np.int32)
    over_rows(_pool, (sizes.cumsum(), sizes, top, winners), rows, work=rows.size)
    return winners.astype(np.int64)
