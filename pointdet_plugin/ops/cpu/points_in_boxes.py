"""Finds the points in each box, visiting only the leaves that its hull reaches."""

import numpy as np

from .jit import kernel
from .threads import parallel_map, split, thread_count
from .tree import LEAF, MAX_DEPTH, Tree, build_tree

HULL_MARGIN = 1 + 1e-9  # rounding must not cut off a point that lies on a face


@kernel
def _visit_boxes(tree: Tree, frames: np.ndarray, counts: np.ndarray, inside: np.ndarray) -> None:
    """Fill `counts` (K,), and `inside` (K, N) unless it has no columns."""
    bounds, child, _, leaf_xyz, index, size = tree
    pending = np.zeros(MAX_DEPTH, np.int32)
    hits = np.empty(LEAF, np.bool_)
    for box in range(len(frames)):
        x, y, z, half_x, half_y, half_z, cos, sin = frames[box]
        reach = (
            half_x * abs(cos) + half_y * abs(sin),
            half_x * abs(sin) + half_y * abs(cos),
            half_z,
        )
        pending[0], depth, count = 0, 1, 0
        while depth:
            depth -= 1
            node = pending[depth]
            missed = False
            for axis, centre in enumerate((x, y, z)):
                gap = max(bounds[node, axis] - centre, centre - bounds[node, 3 + axis])
                missed |= gap > reach[axis] * HULL_MARGIN
            if missed:
                continue
            if child[node] >= 0:
                pending[depth], pending[depth + 1] = child[node], child[node] + 1
                depth += 2
                continue
            leaf = np.uint32(~child[node])
            for lane in range(LEAF):
                dx, dy = leaf_xyz[leaf, lane] - x, leaf_xyz[leaf, LEAF + lane] - y
                hits[lane] = (
                    (abs(cos * dx + sin * dy) <= half_x)
                    & (abs(cos * dy - sin * dx) <= half_y)
                    & (abs(leaf_xyz[leaf, 2 * LEAF + lane] - z) <= half_z)
                    & (lane < size[leaf])
                )
                count += hits[lane]
            if inside.shape[1]:
                for lane in range(size[leaf]):
                    inside[box, index[leaf, lane]] = hits[lane]
        counts[box] = count


def points_in_boxes(xyz: np.ndarray, frames: np.ndarray, count_only: bool) -> np.ndarray:
    """Test (B, N, 3) points against (B, K, 8) frames: (B, K) counts, or a (B, K, N) mask."""
    (scene_count, point_count), box_count = xyz.shape[:2], frames.shape[1]
    counts = np.zeros((scene_count, box_count), np.int64)
    inside = np.zeros((*counts.shape, 0 if count_only else point_count), np.bool_)
    if point_count and counts.size:
        trees = parallel_map(build_tree, [(scene,) for scene in xyz], work=10 * xyz.size)
        work = counts.size * point_count // 10
        calls = [
            (tree, frames[scene, part], counts[scene, part], inside[scene, part])
            for scene, tree in enumerate(trees)
            for part in split(0, box_count, thread_count(work))
        ]
        parallel_map(_visit_boxes, calls, work)
    return counts if count_only else inside
