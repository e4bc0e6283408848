"""kNN and ball query as one search: each query keeps the k points with the smallest keys.

For kNN a key is `distance << 32 | index`. For a ball it is the index, if the point is inside.
"""

from itertools import pairwise

import numpy as np

from .jit import inline, kernel
from .morton import morton_sort
from .threads import parallel_map, split, thread_count
from .tree import (
    LEAF,
    MAX_DEPTH,
    Tree,
    build_tree,
    ordered_bits,
    squared_distance,
    squared_gap,
    squared_length,
)

NEVER = np.iinfo(np.int64).max
INDEX_BITS = 0xFFFFFFFF
BY_DISTANCE = -1.0  # in place of a squared radius
VECTOR = 16  # keys that one turn of a vectorised loop compares
MAX_RANKED = 1024  # ranking is quadratic, so longer lists are sorted
SCANNED = 6144  # a ball that so many first points fill is sooner found among them, in order


@inline
def _key(distance: np.float32, index: int, squared_radius: np.float32, hollow: float = 0.0) -> int:
    """`hollow` is the squared inner radius. Without it, the key only grows with both arguments."""
    if squared_radius < 0:
        return int(np.int64(ordered_bits(distance)) << 32 | index)
    inside = (distance < squared_radius) & ((distance >= hollow) | (distance == 0))
    return int(index) if inside else NEVER


@inline
def _sort_keys(keys: np.ndarray, count: int, spare: np.ndarray) -> None:
    """Sort distinct keys by counting the smaller ones, which takes no branch and vectorises."""
    if count > MAX_RANKED:
        keys[:count].sort()
        return
    padded = (count + VECTOR - 1) // VECTOR * VECTOR
    for i in range(padded):
        spare[i] = keys[i] if i < count else NEVER
    for i in range(count):
        key, rank = spare[i], 0
        for j in range(padded):
            rank += spare[j] < key
        keys[rank] = key


@inline
def _scan_ball(
    first: np.ndarray,  # (3, P) the first points, by axis
    at: tuple,
    squared_radius: np.float32,
    hollow: np.float32,
    k: int,
    keys: np.ndarray,
    inside: np.ndarray,  # (LEAF,) spare
) -> int:
    """Write the ball's members among those points, until there are k or more. Gives how many."""
    count = 0
    for block in range(first.shape[1] // LEAF):
        start, hits = block * LEAF, 0
        for lane in range(LEAF):
            n = start + lane
            distance = squared_length(first[0, n] - at[0], first[1, n] - at[1], first[2, n] - at[2])
            inside[lane] = _key(distance, 0, squared_radius, hollow) == 0
            hits += inside[lane]
        for lane in range(LEAF if hits else 0):
            keys[np.uint64(count)] = start + lane
            count += inside[lane]
        if count >= k:
            break
    return count


@kernel
def _search(
    tree: Tree,
    xyz: np.ndarray,
    first_index: int,
    queries: np.ndarray,
    squared_radius: np.float32,
    hollow: np.float32,
    found: np.ndarray,  # (queries, k), written here
) -> None:
    bounds, child, lowest, leaf_xyz, index, size = tree
    k = min(found.shape[1], len(xyz))
    order = np.arange(len(queries), dtype=np.uint32)
    morton_sort(queries, order, np.empty_like(order))
    keys = np.empty(3 * k + LEAF + VECTOR, np.int64)
    spare = np.empty_like(keys)
    leaf_keys = np.empty(LEAF, np.int64)
    pending = np.zeros(MAX_DEPTH, np.uint32)
    floors = np.zeros(MAX_DEPTH, np.int64)  # no key under a pending node is smaller
    first = np.ascontiguousarray(xyz[: SCANNED if squared_radius >= 0 else 0].T)
    count = 0
    for query in order:
        x, y, z = queries[query, 0], queries[query, 1], queries[query, 2]
        if count == found.shape[1] and keys[k - 1] < first.shape[1]:  # the last ball was crowded
            count = min(k, _scan_ball(first, (x, y, z), squared_radius, hollow, k, keys, leaf_keys))
            if count == k:
                for i in range(k):
                    found[query, i] = first_index + keys[i]
                continue
        # The last query lies close by. The worst key of its k points caps the keys worth keeping.
        cap = NEVER
        if count >= k:
            cap = 0
            for i in range(k):
                point = keys[i] & INDEX_BITS
                dx, dy, dz = xyz[point, 0] - x, xyz[point, 1] - y, xyz[point, 2] - z
                cap = max(cap, _key(squared_length(dx, dy, dz), point, squared_radius, hollow))
        cap = min(cap, NEVER - 1)

        pending[0], floors[0] = 0, 0
        count, depth = 0, 1
        while depth:
            depth -= 1
            node = pending[depth]
            if floors[depth] > cap:
                continue
            if child[node] >= 0:
                left, right = np.uint32(child[node]), np.uint32(child[node] + 1)
                left_floor = _key(squared_gap(bounds, left, x, y, z), lowest[left], squared_radius)
                right_floor = _key(
                    squared_gap(bounds, right, x, y, z), lowest[right], squared_radius
                )
                left_first = left_floor < right_floor
                pending[depth] = right if left_first else left
                floors[depth] = max(left_floor, right_floor)
                depth += floors[depth] <= cap
                pending[depth] = left if left_first else right
                floors[depth] = min(left_floor, right_floor)
                depth += floors[depth] <= cap
                continue
            leaf = np.uint32(~child[node])
            for lane in range(LEAF):
                distance = squared_distance(leaf_xyz, leaf, lane, x, y, z)
                leaf_keys[lane] = _key(distance, index[leaf, lane], squared_radius, hollow)
            for lane in range(size[leaf]):
                keys[np.uint64(count)] = leaf_keys[lane]
                count += leaf_keys[lane] <= cap
            if count >= 2 * k:
                _sort_keys(keys, count, spare)
                count, cap = k, keys[k - 1]
        _sort_keys(keys, count, spare)

        count = min(count, k)
        padding = 0 if count == 0 else keys[count - 1] if squared_radius < 0 else keys[0]
        for i in range(found.shape[1]):
            found[query, i] = first_index + ((keys[i] if i < count else padding) & INDEX_BITS)


def search(
    xyz: np.ndarray,
    offsets: np.ndarray,
    queries: np.ndarray,
    query_offsets: np.ndarray,
    k: int,
    radius: float | None = None,
    min_radius: float = 0.0,
) -> np.ndarray:
    """A ball query, or kNN if there is no radius."""
    squared_radius = np.float32(BY_DISTANCE) if radius is None else np.square(np.float32(radius))
    hollow = np.square(np.float32(min_radius))
    found = np.empty((len(queries), k), np.int64)
    spans = zip(pairwise(offsets.tolist()), pairwise(query_offsets.tolist()), strict=True)
    scenes = [(xyz[start:stop], start, rows) for (start, stop), rows in spans if rows[1] > rows[0]]
    trees = parallel_map(build_tree, [scene[:1] for scene in scenes], work=30 * len(xyz))
    work = 40 * found.size
    parts = -(-thread_count(work) // max(1, len(scenes)))
    calls = [
        (tree, scene_xyz, start, queries[part], squared_radius, hollow, found[part])
        for tree, (scene_xyz, start, rows) in zip(trees, scenes, strict=True)
        for part in split(*rows, parts)
    ]
    parallel_map(_search, calls, work)
    return found
