"""Exact farthest point sampling that skips the parts of the tree which a new pick cannot change."""

from itertools import accumulate, pairwise

import numpy as np

from .jit import kernel
from .threads import parallel_map
from .tree import LEAF, build_tree, ordered_bits, squared_distance, squared_gap

FAR = 0x7FFFFFFF  # above the bits of any distance, and any index


@kernel
def _sample_scene(xyz: np.ndarray, first_index: int, picks: np.ndarray) -> None:
    bounds, child, _, leaf_xyz, index, _ = build_tree(xyz)
    nearest = np.full(index.shape, FAR, np.int32)  # each point's distance to the picks, as bits
    # Each node's farthest point, as (distance << 32) + (FAR - index): ties go to the lowest index.
    farthest = np.full(len(child), FAR << 32, np.int64)
    visited = np.zeros(len(child) + 1, np.uint32)
    pick = 0
    for turn in range(len(picks)):
        picks[turn] = first_index + pick
        x, y, z = xyz[pick, 0], xyz[pick, 1], xyz[pick, 2]
        position, count = 0, 1
        while position < count:
            node = visited[position]
            position += 1
            if child[node] >= 0:
                for side in range(2):
                    below = np.uint32(child[node] + side)
                    visited[count] = below
                    count += (
                        ordered_bits(squared_gap(bounds, below, x, y, z)) < farthest[below] >> 32
                    )
                continue
            leaf = np.uint32(~child[node])
            top = np.int32(0)
            for lane in range(LEAF):
                distance = ordered_bits(squared_distance(leaf_xyz, leaf, lane, x, y, z))
                distance = min(distance, nearest[leaf, lane])
                nearest[leaf, lane] = distance
                top = max(top, distance)
            winner = np.int32(FAR)
            for lane in range(LEAF):
                point = index[leaf, lane]
                winner = min(winner, point if nearest[leaf, lane] == top else np.int32(FAR))
            farthest[node] = (np.int64(top) << 32) + (FAR - winner)
        for position in range(count - 1, -1, -1):
            node = visited[position]
            if child[node] >= 0:
                farthest[node] = max(farthest[child[node]], farthest[child[node] + 1])
        pick = FAR - (farthest[0] & FAR)


def farthest_point_sample(
    xyz: np.ndarray, offsets: np.ndarray, counts: list[int], threads: int
) -> np.ndarray:
    picks = np.empty(sum(counts), np.int64)
    ends = accumulate(counts)
    scenes = [
        (xyz[start:stop], start, picks[end - count : end])
        for (start, stop), count, end in zip(pairwise(offsets.tolist()), counts, ends, strict=True)
        if count
    ]
    parallel_map(_sample_scene, scenes, work=30 * len(xyz) + 500 * len(picks), threads=threads)
    return picks
