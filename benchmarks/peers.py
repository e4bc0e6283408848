"""The libraries that our search ops are measured against. Every call builds its own index."""

from functools import partial

import fpsample
import napf
import numpy as np
import torch
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree

from .timing import Work


def farthest_point_sample(xyz: np.ndarray, count: int) -> dict[str, Work]:
    sample = partial(fpsample.bucket_fps_kdline_sampling, xyz, count, start_idx=0)
    heights = [height for height in range(3, 10) if 2**height <= len(xyz)]
    return {f"fpsample, h={height}": partial(sample, h=height) for height in heights}


def _scipy_tree(xyz: np.ndarray) -> cKDTree:
    return cKDTree(xyz, balanced_tree=False, compact_nodes=False)  # its quickest build


def knn(xyz: np.ndarray, queries: np.ndarray, k: int) -> dict[str, Work]:
    threads = torch.get_num_threads()
    return {
        "napf": lambda: napf.KDT(xyz, nthread=threads).knn_search(queries, k, threads),
        "pykdtree": lambda: KDTree(xyz).query(queries, k),
        "cKDTree": lambda: _scipy_tree(xyz).query(queries, k, workers=threads),
    }


def ball_query(xyz: np.ndarray, queries: np.ndarray, radius: float) -> dict[str, Work]:
    """The peers are spared choosing and padding the first k, which ours does."""
    threads = torch.get_num_threads()
    return {
        "napf": lambda: napf.KDT(xyz, nthread=threads).radius_search(
            queries, radius**2, False, threads
        ),
        "cKDTree": lambda: _scipy_tree(xyz).query_ball_point(queries, radius, workers=threads),
    }
