"""Seeded clouds and boxes, chosen to upset a spatial index or a polygon clipper."""

import math

import torch


def cloud(kind, count, seed=0):
    generator = torch.Generator().manual_seed(seed)
    xyz = torch.rand(count, 3, generator=generator) * 2
    if kind == "lattice":  # most distances tie
        return (xyz * 4).round() / 4
    if kind == "duplicates":
        return xyz[torch.randint(min(count, 7), (count,), generator=generator)]
    if kind == "outliers":
        xyz[1:] *= torch.where(torch.arange(1, count) % 97 == 0, 1e6, 1e-3)[:, None]
        return xyz
    if kind == "every scale":  # the deepest tree, and distances that overflow
        return xyz * 2 ** torch.linspace(-140, 125, count)[:, None]
    scale = {"uniform": [1, 1, 1], "plane": [1, 1, 0], "line": [1, 0, 0], "one point": [0, 0, 0]}
    return xyz + 1e4 if kind == "far away" else xyz * torch.tensor(scale[kind])


CLOUDS = [
    "uniform",
    "lattice",
    "duplicates",
    "outliers",
    "every scale",
    "plane",
    "line",
    "one point",
    "far away",
]


def random_boxes(count, seed=0, spread=2.0):
    values = torch.rand(count, 7, generator=torch.Generator().manual_seed(seed))
    low = torch.tensor([0, 0, 0, 0.05, 0.05, 0.05, -2 * math.pi])
    return low + values * torch.tensor([spread, spread, 1, 2, 2, 2, 4 * math.pi])


def degenerate_boxes(count, seed=0):
    """Boxes on a coarse grid, so that edges, corners and whole boxes coincide."""
    steps = torch.randint(4, (count, 7), generator=torch.Generator().manual_seed(seed)).double()
    boxes = steps * torch.tensor([0.5, 0.5, 0.25, 0.5, 0.5, 0.5, math.pi / 4], dtype=torch.float64)
    boxes[:, 3:6] += 0.5
    return boxes
