"""FPS, kNN and ball query beside the best library for each."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from pointdet_plugin import ops

from . import peers
from .clouds import unusual
from .timing import Work, peak_megabytes, print_header, print_row, race

BATCHES = {2000: 8, 40_000: 8, 1_000_000: 2}


def _each(by_scene: list[dict[str, Work]]) -> dict[str, Work]:
    """The libraries take one scene a call."""
    return {name: lambda name=name: [one[name]() for one in by_scene] for name in by_scene[0]}


def _tasks(
    scenes: list[np.ndarray], device: torch.device
) -> Iterator[tuple[str, Work, dict[str, Work]]]:
    batch, count = torch.from_numpy(np.stack(scenes)).to(device), min(2048, len(scenes[0]) // 4)
    centres = ops.gather_points(batch, ops.farthest_point_sample(batch, count))
    balls = zip(scenes, centres.cpu().numpy(), strict=True)
    yield (
        "FPS",
        partial(ops.farthest_point_sample, batch, count),
        _each([peers.farthest_point_sample(xyz, count) for xyz in scenes]),
    )
    yield (
        "kNN",
        partial(ops.knn, batch, batch, 16),
        _each([peers.knn(xyz, xyz, 16) for xyz in scenes]),
    )
    yield (
        "Ball query",
        partial(ops.ball_query, batch, centres, 0.2, 64),
        _each([peers.ball_query(xyz, own, 0.2) for xyz, own in balls]),
    )


def by_size(options: Namespace) -> None:
    print_header(
        "Op", "Points", "Ours, ms", "Best library, ms", "Ratio", "Ours, MB", "Its MB", "It"
    )
    for size in options.points or BATCHES:
        for batch in (1, BATCHES.get(size, 2)):
            scenes = [options.scan(seed, size).points[:, :3].copy() for seed in range(batch)]
            shape = f"{batch} x " * (batch > 1) + f"{len(scenes[0]):,}"
            for title, ours, libraries in _tasks(scenes, options.device):
                own, theirs, best = race(ours, libraries)
                memory = (round(peak_megabytes(work)) for work in (ours, libraries[best]))
                print_row(title, shape, own, theirs, f"{theirs / own:.1f}x", *memory, best)


def by_cloud(options: Namespace) -> None:
    size = (options.points or [40_000])[0]
    print_header(f"{size:,} points: our ms, and ratio", "FPS", "kNN", "Ball query")
    for name, xyz in unusual(options.scan(0, size).points[:, :3]).items():
        results = (race(*task[1:]) for task in _tasks([xyz], options.device))
        print_row(name, *(f"{own:.1f}, {theirs / own:.1f}x" for own, theirs, _ in results))
