"""Compiles the formulas of `overlap` for scalars, and loops them over pairs of boxes."""

import inspect

import numpy as np
import torch
from numba.extending import overload, register_jitable

from .. import overlap
from ..overlap import edge_area, outline_area, overlap_score, shared_area, shared_unless
from .jit import inline, kernel
from .threads import parallel_map, split, thread_count

STEP = 1e-7

# As in PyTorch, NaN passes through.
overload(torch.minimum)(lambda a, b: lambda a, b: np.minimum(a, b))
overload(torch.maximum)(lambda a, b: lambda a, b: np.maximum(a, b))
overload(torch.clamp)(
    lambda x, low, high: lambda x, low, high: np.minimum(np.maximum(x, low), high)
)
# Scalars can skip what tensors must mask, and take the edges one by one.
overload(shared_unless)(
    lambda apart, seen, viewer: (
        lambda apart, seen, viewer: 0.0 if apart else shared_area(seen, viewer)
    )
)
overload(outline_area)(
    lambda x, y, viewer: (
        lambda x, y, viewer: (
            edge_area(x[0], y[0], x[1], y[1], viewer)
            + edge_area(x[1], y[1], x[2], y[2], viewer)
            + edge_area(x[2], y[2], x[3], y[3], viewer)
            + edge_area(x[3], y[3], x[0], y[0], viewer)
        )
    )
)
for _, formula in inspect.getmembers(overlap, inspect.isfunction):
    if formula.__module__ == overlap.__name__ and formula not in (shared_unless, outline_area):
        register_jitable(error_model="numpy", forceinline=True)(formula)


@inline
def frame_at(frames: np.ndarray, i: int) -> tuple:
    """A tuple stays in registers; a row of an array would be reference-counted."""
    x, y, z, cos, sin = frames[i, 0], frames[i, 1], frames[i, 2], frames[i, 6], frames[i, 7]
    return x, y, z, frames[i, 3], frames[i, 4], frames[i, 5], cos, sin


@inline
def score_pair(a: tuple, b: tuple, generalized: bool) -> float:
    return float(overlap_score(a, b, generalized))


@kernel
def _score_rows(
    a: np.ndarray, b: np.ndarray, generalized: bool, start: int, stop: int, scores: np.ndarray
) -> None:
    columns = scores.shape[1]
    rows_per_batch = len(a) * columns // len(b)
    for row in range(start, stop):
        frame, first = frame_at(a, row), row // rows_per_batch * columns
        for column in range(columns):
            scores[row, column] = score_pair(frame, frame_at(b, first + column), generalized)


@kernel
def pair_gradients(a: np.ndarray, b: np.ndarray, generalized: bool, grad: np.ndarray) -> np.ndarray:
    """(2, N, 8): `grad` passed back to (N, 8) paired frames, by central differences.

    In float64 these err less than float32 rounds, and cost far less than a graph of the formulas.
    """
    gradients = np.zeros((2, len(a), 8))
    pair = np.empty((2, 8))
    for row in np.flatnonzero(grad):
        for i in range(8):
            origin = b[row, i] if i < 3 else 0.0
            pair[0, i], pair[1, i] = a[row, i] - origin, b[row, i] - origin
        scale = max(pair[0, 3], pair[0, 4], pair[0, 5], pair[1, 3], pair[1, 4], pair[1, 5], STEP)
        for side in range(2):
            for i in range(8):
                value, step = pair[side, i], STEP * (scale if i < 6 else 1.0)
                for sign in (1.0, -1.0):
                    pair[side, i] = value + sign * step
                    score = score_pair(frame_at(pair, 0), frame_at(pair, 1), generalized)
                    gradients[side, row, i] += grad[row] * sign * score / (2 * step)
                pair[side, i] = value
    return gradients


def box_overlap(a: np.ndarray, b: np.ndarray, generalized: bool) -> np.ndarray:
    """Score (B, N, 8) frames against (B, M, 8) frames, giving (B, N, M)."""
    batch, rows, columns = *a.shape[:2], b.shape[1]
    scores = np.empty((batch * rows, columns), np.float64)
    if scores.size:
        work = 20 * scores.size
        calls = [
            (a.reshape(-1, 8), b.reshape(-1, 8), generalized, part.start, part.stop, scores)
            for part in split(0, len(scores), thread_count(work))
        ]
        parallel_map(_score_rows, calls, work)
    return scores.reshape(batch, rows, columns)
