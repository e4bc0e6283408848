"""Dropout on attention weights, from a hash of each one's place, so that no mask is stored."""

import numpy as np

from .jit import inline, kernel
from .threads import over_rows


@inline
def _is_kept(row_seed: np.uint32, column: int, threshold: np.uint32) -> bool:
    """MurmurHash3's finaliser, on a counter."""
    bits = np.uint32(row_seed + np.uint32(column) * np.uint32(0x9E3779B9))
    bits = np.uint32(np.uint32(bits ^ bits >> 16) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ bits >> 13) * np.uint32(0xC2B2AE35))
    return bool(np.uint32(bits ^ bits >> 16) >= threshold)


@kernel
def _drop(weights: np.ndarray, seeds: np.ndarray, threshold: np.uint32) -> None:
    for row in range(len(weights)):
        seed = np.uint32(seeds[row])
        for column in range(weights.shape[1]):
            weights[row, column] *= np.float32(_is_kept(seed, column, threshold))


@kernel
def _drop_backward(
    weights: np.ndarray,
    grad: np.ndarray,
    seeds: np.ndarray,
    means: np.ndarray,
    threshold: np.uint32,
) -> None:
    for row in range(len(weights)):
        seed, mean = np.uint32(seeds[row]), means[row]
        for column in range(weights.shape[1]):
            kept, weight = np.float32(_is_kept(seed, column, threshold)), weights[row, column]
            grad[row, column] = weight * (kept * grad[row, column] - mean)
            weights[row, column] = weight * kept


def drop(weights: np.ndarray, seeds: np.ndarray, rate: float) -> None:
    """Zero a share of (Q, K) weights in place. Each row has its own seed."""
    over_rows(_drop, (weights, seeds), np.uint32(rate * 2**32))


def drop_backward(
    weights: np.ndarray, grad: np.ndarray, seeds: np.ndarray, means: np.ndarray, rate: float
) -> None:
    """As `drop`, and turn the gradient of the dropped weights into that of the softmax's input."""
    over_rows(_drop_backward, (weights, grad, seeds, means), np.uint32(rate * 2**32))
