"""FPS, kNN and ball query beside the best library for each."""

import numpy as np
import torch

from pointdet_plugin import ops

from . import peers
from .timing import compare, print_header


def run(xyz: np.ndarray) -> None:
    cloud, size = torch.from_numpy(xyz)[None], len(xyz)
    centre_count = min(2048, size // 4)
    centres = ops.gather_points(cloud, ops.farthest_point_sample(cloud, centre_count))
    print_header(f"{size:,} points", "Ours, ms", "Best library, ms", "Ratio")
    for count in sorted({centre_count, size // 4}):
        compare(
            f"FPS to {count:,}",
            lambda count=count: ops.farthest_point_sample(cloud, count),
            peers.farthest_point_sample(xyz, count),
        )
    compare("16-NN of every point", lambda: ops.knn(cloud, cloud, 16), peers.knn(xyz, xyz, 16))
    compare(
        f"Ball query, {centre_count:,} centres, 0.2 m",
        lambda: ops.ball_query(cloud, centres, 0.2, 64),
        peers.ball_query(xyz, centres[0].numpy(), 0.2),
    )
