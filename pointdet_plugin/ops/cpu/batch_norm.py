"""BatchNorm followed by ReLU on (N, C) float32 rows, with the sums over rows in float64.

`counts` (N,) says how many equal rows each one stands for.
"""

import numpy as np

from .jit import kernel
from .threads import over_rows

ZERO = np.float32(0)


@kernel
def _sum_powers(rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    sums, squares = np.zeros(rows.shape[1]), np.zeros(rows.shape[1])
    for i in range(rows.shape[0]):
        count = np.float64(counts[i])
        for c in range(rows.shape[1]):
            weighted = count * rows[i, c]
            sums[c] += weighted
            squares[c] += weighted * rows[i, c]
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
    counts: np.ndarray,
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
            out[i, c] = (passed - counts[i] * (offset[c] + centred * slope[c])) * scale[c]


def moments(rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(2, C): the mean and the biased variance."""
    sums = np.sum(over_rows(_sum_powers, (rows, counts)), axis=0)
    mean, mean_square = sums / counts.sum(dtype=np.float64)
    return np.stack([mean, np.maximum(mean_square - mean**2, 0)]).astype(np.float32)


def forward(rows: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """relu((rows - mean) * scale + bias), where `affine` stacks those three."""
    out = np.empty_like(rows)
    over_rows(_forward, (rows, out), *affine)
    return out


def gradient_sums(rows: np.ndarray, grad: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """(2, C): the gradient behind the ReLU, summed as it is and times `rows - mean`."""
    return np.sum(over_rows(_sum_gradients, (rows, grad), *affine), axis=0).astype(np.float32)


def backward(
    rows: np.ndarray, grad: np.ndarray, affine: np.ndarray, counts: np.ndarray, trend: np.ndarray
) -> np.ndarray:
    """The gradient of `rows`. `trend` stacks the offset and slope that the statistics take out."""
    out = np.empty_like(rows)
    over_rows(_backward, (rows, grad, counts, out), *affine, *trend)
    return out
