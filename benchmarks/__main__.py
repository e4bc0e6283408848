"""Time our search ops beside the best libraries, or our models beside the official ones."""

import argparse
from pathlib import Path

import numpy as np
import torch

from pointdet_plugin.datasets.layout import Scan
from pointdet_plugin.datasets.rooms import generate_room

from . import models, search_ops

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--scan", help="a .bin file of 6 float32 values a point (default: generated)")
parser.add_argument("--points", type=int, nargs="+", default=[40000])
parser.add_argument(
    "--official",
    type=Path,
    nargs="+",
    metavar="DIR",
    help="checkouts of 3detr or point-transformer",
)
options = parser.parse_args()


def make_scan(seed: int, count: int) -> Scan:
    """A file gives the points alone; the labels are always a generated room's."""
    if not options.scan:
        return generate_room(seed, count)
    points = np.fromfile(options.scan, np.float32).reshape(-1, 6)
    points = np.random.default_rng(seed).permutation(points)[:count]
    return generate_room(seed, len(points))._replace(points=points)


print(f"torch {torch.__version__}, {torch.get_num_threads()} threads")
for count in options.points:
    if options.official:
        models.run(options.official, [make_scan(seed, count) for seed in range(2)])
    else:
        search_ops.run(np.ascontiguousarray(make_scan(0, count).points[:, :3]))
