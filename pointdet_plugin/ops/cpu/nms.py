"""Greedy NMS. Boxes are sorted along x, so each kept one meets only those that can reach it."""

import numpy as np

from .box_iou import frame_at, score_pair
from .jit import kernel
from .threads import parallel_map


@kernel
def _suppress(
    frames: np.ndarray,  # (N, 8), sorted by x
    x: np.ndarray,  # (N,)
    by_score: np.ndarray,  # (N,) rows of `frames`, best first
    threshold: float,
    kept: np.ndarray,  # (N,) in the order of `by_score`, written here
) -> None:
    count = len(frames)
    y, radius = np.empty(count), np.empty(count)
    widest = 0.0
    for i in range(count):
        y[i], radius[i] = frames[i, 1], np.hypot(frames[i, 3], frames[i, 4])
        widest = max(widest, radius[i])
    undecided = np.ones(count, np.bool_)
    for rank in range(count):
        best = by_score[rank]
        kept[rank] = undecided[best]
        if not undecided[best]:
            continue
        undecided[best] = False
        frame = frame_at(frames, best)
        for step in (-1, 1):
            other = best + step
            while 0 <= other < count and abs(x[other] - x[best]) < radius[best] + widest:
                if undecided[other] & (abs(y[other] - y[best]) < radius[best] + radius[other]):
                    undecided[other] = (
                        score_pair(frame, frame_at(frames, other), False) <= threshold
                    )
                other += step


def _keep_in_class(frames: np.ndarray, threshold: float) -> np.ndarray:
    along_x = np.argsort(frames[:, 0])
    by_score = np.empty_like(along_x)
    by_score[along_x] = np.arange(len(frames))
    kept = np.empty(len(frames), np.bool_)
    _suppress(frames[along_x], frames[along_x, 0], by_score, threshold, kept)
    return kept


def nms(frames: np.ndarray, labels: np.ndarray, threshold: float) -> np.ndarray:
    """Which of these (N, 8) frames, given best first, survive within their class."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    calls = [(frames[members], threshold) for members in classes]
    survivors = parallel_map(_keep_in_class, calls, work=200 * len(frames))
    kept = np.empty(len(frames), np.bool_)
    for members, survived in zip(classes, survivors, strict=True):
        kept[members] = survived
    return kept
