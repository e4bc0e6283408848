"""The spatial index of the point ops: a binary tree of bounding boxes, with SIMD-wide leaves."""

from typing import NamedTuple

import numpy as np

from .jit import inline, kernel
from .morton import morton_sort

LEAF = 32
MAX_DEPTH = 1024  # 30 levels for each Morton grid, and float32 has room for 28 nested grids


class Tree(NamedTuple):
    """Node 0 is the root, and children come after their parent."""

    bounds: np.ndarray  # (nodes, 6) float32: lowest corner, then highest
    child: np.ndarray  # (nodes,) the first of two adjacent children, or ~leaf
    lowest: np.ndarray  # (nodes,) the lowest point index under each node
    xyz: np.ndarray  # (leaves, 3 * LEAF) float32: x, then y, then z, padded with the last point
    indices: np.ndarray  # (leaves, LEAF) point indices, padded alike
    size: np.ndarray  # (leaves,) points before the padding


@inline
def squared_length(dx: float, dy: float, dz: float) -> np.float32:
    return np.float32(dx * dx + dy * dy + dz * dz)


@inline
def squared_gap(bounds: np.ndarray, node: int, x: float, y: float, z: float) -> np.float32:
    """Distance to a node's box. It rounds as `squared_distance` does, so it never exceeds that."""
    dx = min(max(x, bounds[node, 0]), bounds[node, 3]) - x
    dy = min(max(y, bounds[node, 1]), bounds[node, 4]) - y
    dz = min(max(z, bounds[node, 2]), bounds[node, 5]) - z
    return squared_length(dx, dy, dz)


@inline
def squared_distance(
    leaf_xyz: np.ndarray, leaf: int, lane: int, x: float, y: float, z: float
) -> np.float32:
    dx = leaf_xyz[leaf, lane] - x
    dy = leaf_xyz[leaf, LEAF + lane] - y
    dz = leaf_xyz[leaf, 2 * LEAF + lane] - z
    return squared_length(dx, dy, dz)


@inline
def ordered_bits(distance: np.float32) -> np.int32:
    """Non-negative floats sort as their bits do, and integer comparisons vectorise."""
    return np.float32(distance).view(np.int32)


@inline
def _first_with_differing_bit(codes: np.ndarray, start: int, stop: int) -> int:
    """Where the highest bit that differs among sorted codes turns from 0 to 1."""
    low, high = start, stop - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if codes[middle] ^ codes[start] < codes[middle] ^ codes[stop - 1]:
            low = middle
        else:
            high = middle
    return high


@kernel
def build_tree(xyz: np.ndarray) -> Tree:
    """Index a non-empty (N, 3) float32 cloud."""
    order = np.arange(len(xyz), dtype=np.uint32)
    codes = np.zeros(len(xyz), np.uint32)
    spans = np.empty((2 * len(xyz), 2), np.int32)  # each node's part of `order`
    child = np.empty(2 * len(xyz), np.int32)
    spans[0, 0], spans[0, 1] = 0, len(xyz)
    pending = np.zeros(MAX_DEPTH, np.int32)
    node_count, leaf_count, depth = 1, 0, 1
    while depth:
        depth -= 1
        node = pending[depth]
        start, stop = spans[node, 0], spans[node, 1]
        if stop - start <= LEAF:
            child[node] = ~leaf_count
            leaf_count += 1
            continue
        if codes[start] == codes[stop - 1]:  # the root, or a crowded cell that needs a finer grid
            morton_sort(xyz, order[start:stop], codes[start:stop])
        if codes[start] == codes[stop - 1]:  # copies of one point
            middle = (start + stop) >> 1
        else:
            middle = _first_with_differing_bit(codes, start, stop)
        child[node] = node_count
        spans[node_count, 0], spans[node_count, 1] = start, middle
        spans[node_count + 1, 0], spans[node_count + 1, 1] = middle, stop
        pending[depth], pending[depth + 1] = node_count + 1, node_count
        node_count += 2
        depth += 2

    bounds = np.empty((node_count, 6), np.float32)
    lowest = np.empty(node_count, np.int32)
    leaf_xyz = np.empty((leaf_count, 3 * LEAF), np.float32)
    index = np.empty((leaf_count, LEAF), np.int32)
    size = np.empty(leaf_count, np.int32)
    for node in range(node_count - 1, -1, -1):
        first = child[node]
        if first >= 0:
            lowest[node] = min(lowest[first], lowest[first + 1])
            for axis in range(3):
                bounds[node, axis] = min(bounds[first, axis], bounds[first + 1, axis])
                bounds[node, 3 + axis] = max(bounds[first, 3 + axis], bounds[first + 1, 3 + axis])
            continue
        leaf, start, stop = ~first, spans[node, 0], spans[node, 1]
        size[leaf] = stop - start
        least = order[start]
        low_x = high_x = xyz[least, 0]
        low_y = high_y = xyz[least, 1]
        low_z = high_z = xyz[least, 2]
        for lane in range(LEAF):
            point = order[min(start + lane, stop - 1)]
            x, y, z = xyz[point, 0], xyz[point, 1], xyz[point, 2]
            index[leaf, lane] = point
            leaf_xyz[leaf, lane] = x
            leaf_xyz[leaf, LEAF + lane] = y
            leaf_xyz[leaf, 2 * LEAF + lane] = z
            least = min(least, point)
            low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
            high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
        lowest[node] = least
        for side, value in enumerate((low_x, low_y, low_z, high_x, high_y, high_z)):
            bounds[node, side] = value
    return Tree(bounds, child[:node_count], lowest, leaf_xyz, index, size)
