"""Time our search ops beside the best libraries, in one run."""

import argparse

import numpy as np
import torch

from pointdet_plugin.datasets.rooms import generate_room

from . import search_ops

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--scan", help="a .bin file of 6 float32 values a point (default: generated)")
parser.add_argument("--points", type=int, nargs="+", default=[40000])
options = parser.parse_args()

print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")
for count in options.points:
    if options.scan:
        scan = np.fromfile(options.scan, np.float32).reshape(-1, 6)
        points = np.random.default_rng(0).permutation(scan)[:count]
    else:
        points = generate_room(0, count).points
    search_ops.run(np.ascontiguousarray(points[:, :3]))
