"""The two steps of vector attention that look up neighbours.

A neighbour's position encoding is its three `hidden` values times a (3, C) `basis`.
"""

from functools import reduce

import numpy as np

from .jit import inline, kernel, summing_inline, summing_kernel
from .threads import over_rows

ZERO = np.float32(0)


@summing_inline
def _with_position(rows: np.ndarray, row: int, basis: np.ndarray, at: tuple, c: int) -> np.float32:
    return np.float32(
        rows[row, c] + at[0] * basis[0, c] + at[1] * basis[1, c] + at[2] * basis[2, c]
    )


@summing_kernel
def _relate(
    out: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    queries: np.ndarray,
    keys: np.ndarray,
    basis: np.ndarray,
    floor: np.float32,
) -> None:
    for point in range(len(out)):
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(keys.shape[1]):
                relation = _with_position(keys, row, basis, at, c) - queries[point, c]
                out[point, k, c] = floor if relation < floor else relation


@summing_kernel
def _relate_narrowly(
    out: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    queries: np.ndarray,
    keys: np.ndarray,
    basis: np.ndarray,
    narrow: np.ndarray,  # (W, C), where 4 divides W
) -> None:
    relations = np.empty((indices.shape[1], keys.shape[1]), np.float32)
    for point in range(len(out)):
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(keys.shape[1]):
                relation = _with_position(keys, row, basis, at, c) - queries[point, c]
                relations[k, c] = ZERO if relation < 0 else relation
        for group in range(len(narrow) // 4):  # four sums at a time keep the multipliers busy
            w = 4 * group
            for k in range(indices.shape[1]):
                first = second = third = fourth = ZERO
                for c in range(keys.shape[1]):
                    first += relations[k, c] * narrow[w, c]
                    second += relations[k, c] * narrow[w + 1, c]
                    third += relations[k, c] * narrow[w + 2, c]
                    fourth += relations[k, c] * narrow[w + 3, c]
                out[point, k, w], out[point, k, w + 1] = first, second
                out[point, k, w + 2], out[point, k, w + 3] = third, fourth


@inline
def _tile(spread: np.ndarray, weights: np.ndarray, point: int) -> None:
    """Repeat a point's (K, W) weights over (K, C), both in words of as many floats as W allows."""
    for k in range(len(spread)):
        word = 0
        for place in range(spread.shape[1]):
            spread[k, place] = weights[point, k, np.uint64(word)]
            word = word + 1 if word + 1 < weights.shape[2] else 0


def _in_words(weights: np.ndarray) -> np.ndarray:
    return weights.view(np.complex128) if weights.shape[2] % 4 == 0 else weights


@summing_kernel
def _aggregate(
    out: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    basis: np.ndarray,
) -> None:
    channels = values.shape[1]
    spread = np.empty((indices.shape[1], channels), np.float32)
    words = spread.view(weights.dtype)
    for point in range(len(out)):
        _tile(words, weights, point)
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(channels):
                out[point, c] += spread[k, c] * _with_position(values, row, basis, at, c)


@summing_inline
def _unplace(
    grad: np.ndarray, row: int, basis: np.ndarray, at: tuple, grad_table: np.ndarray
) -> tuple:
    """Pass one neighbour's (C,) gradient back through `_with_position`. Gives that of `at`."""
    x = y = z = ZERO
    for c in range(len(grad)):
        x, y, z = x + grad[c] * basis[0, c], y + grad[c] * basis[1, c], z + grad[c] * basis[2, c]
    for axis in range(3):
        for c in range(len(grad)):
            grad_table[axis, c] += grad[c] * at[axis]
    for c in range(len(grad)):
        grad_table[row + np.uint64(3), c] += grad[c]
    return x, y, z


@summing_kernel
def _relate_backward(
    grad: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    grad_hidden: np.ndarray,
    keys: np.ndarray,
    basis: np.ndarray,
) -> np.ndarray:
    grad_table = np.zeros((3 + len(keys), keys.shape[1]), np.float32)
    own = np.empty(keys.shape[1], np.float32)
    for point in range(len(grad)):
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(len(own)):
                own[c] = grad[point, k, c]
            x, y, z = _unplace(own, row, basis, at, grad_table)
            grad_hidden[point, k, 0], grad_hidden[point, k, 1], grad_hidden[point, k, 2] = x, y, z
    return grad_table


@summing_kernel
def _aggregate_backward(
    grad: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    weights: np.ndarray,
    grad_hidden: np.ndarray,
    grad_weights: np.ndarray,
    values: np.ndarray,
    basis: np.ndarray,
) -> np.ndarray:
    channels = values.shape[1]
    grad_table = np.zeros((3 + len(values), channels), np.float32)
    shared = (np.arange(channels) % weights.shape[2]).astype(np.uint32)
    own = np.empty(channels, np.float32)
    for point in range(len(grad)):
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(channels):
                own[c] = grad[point, c] * _with_position(values, row, basis, at, c)
            for c in range(channels):
                grad_weights[point, k, shared[c]] += own[c]
                own[c] = grad[point, c] * weights[point, k, shared[c]]
            x, y, z = _unplace(own, row, basis, at, grad_table)
            grad_hidden[point, k, 0], grad_hidden[point, k, 1], grad_hidden[point, k, 2] = x, y, z
    return grad_table


@kernel
def _pool(
    out: np.ndarray,
    winners: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    values: np.ndarray,
    basis: np.ndarray,
) -> None:
    for point in range(len(out)):
        for k in range(indices.shape[1]):
            row = np.uint64(indices[point, k])
            at = hidden[point, k, 0], hidden[point, k, 1], hidden[point, k, 2]
            for c in range(values.shape[1]):
                value, best = _with_position(values, row, basis, at, c), out[point, c]
                wins = (value > best) | (value != value)  # as in PyTorch, NaN wins
                winner = winners[point, c]
                out[point, c] = value if wins else best
                winners[point, c] = np.int32(k) if wins else winner


@kernel
def _pool_backward(
    grad: np.ndarray, winners: np.ndarray, indices: np.ndarray, hidden: np.ndarray, row_count: int
) -> np.ndarray:
    grad_table = np.zeros((3 + row_count, grad.shape[1]), np.float32)
    grad_rows, channels = grad_table[3:].reshape(-1), grad.shape[1]
    for point in range(len(grad)):
        for c in range(channels):
            row = indices[point, np.uint64(winners[point, c])]
            grad_rows[np.uint64(row * channels + c)] += grad[point, c]
        for axis in range(3):
            for c in range(channels):
                at = hidden[point, np.uint64(winners[point, c]), axis]
                grad_table[axis, c] += grad[point, c] * at
    return grad_table


def relate(
    keys: np.ndarray,
    basis: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    queries: np.ndarray,
    *,
    floor: float,
) -> np.ndarray:
    out = np.empty((*indices.shape, keys.shape[1]), np.float32)
    over_rows(_relate, (out, indices, hidden, queries), keys, basis, np.float32(floor))
    return out


def relate_narrowly(
    keys: np.ndarray,
    basis: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    queries: np.ndarray,
    narrow: np.ndarray,
) -> np.ndarray:
    padded = np.pad(narrow, ((0, -len(narrow) % 4), (0, 0)))
    out, work = np.empty((*indices.shape, len(padded)), np.float32), indices.size * keys.shape[1]
    over_rows(_relate_narrowly, (out, indices, hidden, queries), keys, basis, padded, work=work)
    return out[..., : len(narrow)]


def aggregate(
    values: np.ndarray,
    basis: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    out = np.zeros((len(indices), values.shape[1]), np.float32)
    work = indices.size * values.shape[1]
    over_rows(_aggregate, (out, indices, hidden, _in_words(weights)), values, basis, work=work)
    return out


def relate_backward(
    grad: np.ndarray, keys: np.ndarray, basis: np.ndarray, indices: np.ndarray, hidden: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The gradients of `keys`, `basis` and `hidden`. Each thread sums into a table of its own."""
    grad_hidden = np.empty_like(hidden)
    table = reduce(
        np.add, over_rows(_relate_backward, (grad, indices, hidden, grad_hidden), keys, basis)
    )
    return table[3:], table[:3], grad_hidden


def aggregate_backward(
    grad: np.ndarray,
    values: np.ndarray,
    basis: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The gradients of `values`, `basis`, `hidden` and `weights`."""
    grad_hidden, grad_weights = np.empty_like(hidden), np.zeros_like(weights)
    by_point = grad, indices, hidden, weights, grad_hidden, grad_weights
    work = indices.size * values.shape[1]
    table = reduce(np.add, over_rows(_aggregate_backward, by_point, values, basis, work=work))
    return table[3:], table[:3], grad_hidden, grad_weights


def pool(
    values: np.ndarray, basis: np.ndarray, indices: np.ndarray, hidden: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's maximum, and which neighbour gave it."""
    out = np.full((len(indices), values.shape[1]), -np.inf, np.float32)
    winners = np.zeros(out.shape, np.int32)
    work = indices.size * values.shape[1] // 4
    over_rows(_pool, (out, winners, indices, hidden), values, basis, work=work)
    return out, winners


def pool_backward(
    grad: np.ndarray,
    winners: np.ndarray,
    indices: np.ndarray,
    hidden: np.ndarray,
    *,
    row_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients of `values` and `basis`."""
    # On one thread: summing a table from each would cost more than filling one.
    table = _pool_backward(grad, winners, indices, hidden, row_count)
    return table[3:], table[:3]
