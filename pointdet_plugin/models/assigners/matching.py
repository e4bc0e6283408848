"""The cheapest matching of one scene's queries to its boxes."""

import numpy as np
from scipy.optimize import linear_sum_assignment

SHORTLIST = 4  # queries that are first considered for each place at a box


def cheapest_matching(costs: np.ndarray, copies: int) -> tuple[np.ndarray, np.ndarray]:
    """The matched queries and their boxes, given (Q, G) costs and `copies` places at each box.

    Among many queries, only each box's cheapest are considered. That is exact once every box has
    an unmatched query that costs it no more than any left out, so its list grows until then.
    """
    (query_count, box_count), by_box = costs.shape, np.ascontiguousarray(costs.T)
    listed, limits = SHORTLIST * copies, np.empty(box_count, costs.dtype)
    unsure = np.ones(box_count, bool)
    while box_count and 4 * max(listed, copies * box_count) < query_count:
        limits[unsure] = np.partition(by_box[unsure], listed)[:, listed]
        shortlist = np.flatnonzero((by_box < limits[:, None]).any(axis=0))
        if len(shortlist) > copies * box_count:
            queries, boxes = _solve(costs[shortlist], copies)
            unsure = np.delete(costs[shortlist], queries, axis=0).min(axis=0) > limits
            if not unsure.any():
                return shortlist[queries], boxes
        listed *= 4
    return _solve(costs, copies)


def _solve(costs: np.ndarray, copies: int) -> tuple[np.ndarray, np.ndarray]:
    queries, places = linear_sum_assignment(costs.repeat(copies, axis=1))
    return queries, places // copies
