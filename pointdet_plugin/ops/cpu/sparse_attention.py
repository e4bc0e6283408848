"""Dot-product attention over a short list of keys for each query."""

import numpy as np

from .jit import summing_kernel
from .threads import over_rows


@summing_kernel
def _attend(
    out: np.ndarray, queries: np.ndarray, members: np.ndarray, keys: np.ndarray, values: np.ndarray
) -> None:
    logits, width = np.empty(members.shape[1], np.float32), out.shape[2]
    for point in range(len(out)):
        count = 1
        while count < len(logits) and members[point, count] != members[point, 0]:
            count += 1
        for head in range(out.shape[1]):
            top, total = np.float32(-np.inf), np.float32(0)
            for k in range(count):
                row, logit = np.uint64(members[point, k]), np.float32(0)
                for c in range(width):
                    logit += queries[point, head, c] * keys[row, head, c]
                logits[k] = logit * np.float32(width**-0.5)
                top = max(top, logits[k])
            for k in range(count):
                logits[k] = np.exp(logits[k] - top)
                total += logits[k]
            for k in range(count):
                row, weight = np.uint64(members[point, k]), logits[k] / total
                for c in range(width):
                    out[point, head, c] += weight * values[row, head, c]


def attend(
    queries: np.ndarray, keys: np.ndarray, values: np.ndarray, members: np.ndarray
) -> np.ndarray:
    """(N, heads, C) in and out. `members` are (N, K) rows, padded as a ball query pads."""
    out = np.zeros_like(queries)
    over_rows(_attend, (out, queries, members), keys, values)
    return out
