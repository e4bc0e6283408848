"""The two steps of vector attention that look up neighbours.

A neighbour's position encoding is its three `hidden` values times a (3, C) `basis`.
"""

import numpy as np

from .jit import inline, kernel
from .threads import over_rows

ZERO = np.float32(0)


@inline
def _placed(rows: np.ndarray, row: int, basis: np.ndarray, at: tuple, c: int) -> np.float32:
    return np.float32(
        rows[row, c] + at[0] * basis[0, c] + at[1] * basis[1, c] + at[2] * basis[2, c]
    )


@kernel
def _relate(
    out: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    queries: np.ndarray,
    keys: np.ndarray,
    basis: np.ndarray,
) -> None:
    for point in range(len(out)):
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(keys.shape[1]):
                relation = _placed(keys, row, basis, at, c) - queries[point, c]
                out[point, k, c] = ZERO if relation < 0 else relation


@kernel
def _aggregate(
    out: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    basis: np.ndarray,
) -> None:
    channels = values.shape[1]
    shared = (np.arange(channels) % weights.shape[2]).astype(np.uint32)
    spread = np.empty(channels, np.float32)
    for point in range(len(out)):
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(channels):
                spread[c] = weights[point, k, shared[c]]
            for c in range(channels):
                out[point, c] += spread[c] * _placed(values, row, basis, at, c)


def relate(
    keys: np.ndarray,
    basis: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    queries: np.ndarray,
) -> np.ndarray:
    out = np.empty((*indices.shape, keys.shape[1]), np.float32)
    over_rows(_relate, (out, indices, hidden, queries), keys, basis)
    return out


def aggregate(
    values: np.ndarray,
    basis: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    out = np.zeros((len(indices), values.shape[1]), np.float32)
    work = indices.size * values.shape[1]
    over_rows(_aggregate, (out, indices, hidden, weights), values, basis, work=work)
    return out
