"""BatchNorm followed by ReLU on (N, C) float32 rows, with the sums over rows in float64."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .jit import kernel
from .threads import parallel_map, split, thread_count

ZERO = np.float32(0)


def _over_rows(
    function: Callable[..., Any], matrices: tuple[np.ndarray, ...], *vectors: np.ndarray
) -> list:
    work = matrices[0].size
    parts = split(0, len(matrices[0]), thread_count(work))
    calls = [(*(matrix[part] for matrix in matrices), *vectors) for part in parts]
    return parallel_map(function, calls, work)


@kernel
def _sum_powers(rows: np.ndarray) -> np.ndarray:
    sums, squares = np.zeros(rows.shape[1]), np.zeros(rows.shape[1])
    for i in range(rows.shape[0]):
        for c in range(rows.shape[1]):
            value = np.float64(rows[i, c])
            sums[c] += value
            squares[c] += value * value
    return np.stack((sums, squares))


@kernel
def _forward(
    rows: np.ndarray, out: np.ndarray, mean: np.ndarray, scale: np.ndarray, bias: np.ndarray
) -> None:
    for i in range(rows.shape[0]):
        for c in range(rows.shape[1]):
            value = (rows[i, c] - mean[c]) * scale[c] + bias[c]
            out[i, c] = ZERO if value < 0 else value  # NaN passes through


@kernel
def _sum_gradients(
    rows: np.ndarray, grad: np.ndarray, mean: np.ndarray, scale: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    sums, products = np.zeros(rows.shape[1]), np.zeros(rows.shape[1])
    for i in range(rows.shape[0]):
        for c in range(rows.shape[1]):
            centred = rows[i, c] - mean[c]
            passed = grad[i, c] * np.float32(centred * scale[c] + bias[c] > 0)
            sums[c] += passed
            products[c] += passed * centred
    return np.stack((sums, products))


@kernel
def _backward(
    rows: np.ndarray,
    grad: np.ndarray,
    out: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    bias: np.ndarray,
    offset: np.ndarray,
    slope: np.ndarray,
) -> None:
    for i in range(rows.shape[0]):
        for c in range(rows.shape[1]):
            centred = rows[i, c] - mean[c]
            passed = grad[i, c] * np.float32(centred * scale[c] + bias[c] > 0)
            out[i, c] = (passed - offset[c] - centred * slope[c]) * scale[c]


def moments(rows: np.ndarray) -> np.ndarray:
    """(2, C): the mean and the biased variance."""
    mean, mean_square = np.sum(_over_rows(_sum_powers, (rows,)), axis=0) / len(rows)
    return np.stack([mean, np.maximum(mean_square - mean**2, 0)]).astype(np.float32)


def forward(rows: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """relu((rows - mean) * scale + bias), where `affine` stacks those three."""
    out = np.empty_like(rows)
    _over_rows(_forward, (rows, out), *affine)
    return out


def gradient_sums(rows: np.ndarray, grad: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """(2, C): the gradient behind the ReLU, summed as it is and times `rows - mean`."""
    return np.sum(_over_rows(_sum_gradients, (rows, grad), *affine), axis=0).astype(np.float32)


def backward(
    rows: np.ndarray, grad: np.ndarray, affine: np.ndarray, trend: np.ndarray
) -> np.ndarray:
    """The gradient of `rows`. `trend` stacks the offset and slope that the statistics take out."""
    out = np.empty_like(rows)
    _over_rows(_backward, (rows, grad, out), *affine, *trend)
    return out
