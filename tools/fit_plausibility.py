"""Fit the network of pointdet_plugin/scans/plausibility.py to generated rooms, in some minutes."""

import math

import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from tqdm import trange

from pointdet_plugin.io import UP_AXES, Frame, read_points
from pointdet_plugin.scans import ModelInput, PreparedScan
from pointdet_plugin.scans.plausibility import FEATURE_COUNT, WEIGHTS, features
from pointdet_plugin.synthesis import generate_room
from pointdet_plugin.synthesis.generator import POINT_CLASSES

SCENES, SEED = 1500, 11
HIDDEN, STEPS = 64, 1500
WALL = POINT_CLASSES.index("wall")


def _view(rng: Generator) -> np.ndarray:
    """Often from close by, or without the floor, and noisier than the generator's."""
    room = generate_room((SEED, rng.integers(2**31)), 9000, rng.random() < 0.6, single_view=True)
    xyz = room.points[:, :3].astype(float)
    if rng.random() < 0.4 and len(room.boxes):
        distances = np.linalg.norm(xyz - rng.choice(room.boxes)[:3] - (0, 0, 0.3), axis=1)
        xyz = xyz[distances < max(rng.uniform(1.2, 2.5), np.percentile(distances, 40))]
    if rng.random() < 0.4:  # from a camera that is held level
        ahead = xyz[:, :2] @ rng.normal(0, 0.15, 2)
        xyz = xyz[xyz[:, 2] - ahead > np.percentile(xyz[:, 2] - ahead, rng.uniform(5, 50))]
    return xyz + rng.normal(0, rng.uniform(0, 0.02), xyz.shape)


def _whole(rng: Generator) -> np.ndarray:
    """One room, or several as a hall; at times high, with a ceiling, or without walls."""
    count, oriented = rng.choice([1, 1, 1, 2, 4]), rng.random() < 0.5
    parts, has_walls = [], rng.random() < 0.85
    for place in np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)])[:count]:
        room = generate_room((SEED, rng.integers(2**31)), 7000, oriented and count == 1)
        xyz = room.points[has_walls | (room.point_labels != WALL), :3].astype(float)
        parts.append((xyz - xyz.min(0) * (1, 1, 0)) * (1 - 2 * place))
    xyz = np.concatenate(parts) * (*rng.uniform(1, 1.5, 2), 1)  # real rooms are often wider
    if has_walls and rng.random() < 0.5:
        top, (low, high) = rng.choice([2.5, 2.8, rng.uniform(2.4, 6)]), (xyz.min(0), xyz.max(0))
        shell = rng.uniform((*low[:2], 1.8), (*high[:2], top), (round(len(xyz) * top / 5), 3))
        faces = rng.choice(5, len(shell), p=np.array([*[top - 1.8] * 4, 5]) / (4 * top - 2.2))
        shell[range(len(shell)), faces // 2] = np.array([low[0], high[0], low[1], high[1], top])[
            faces
        ]
        xyz = np.concatenate([xyz, shell[(faces < 4) | (rng.random() < 0.8)]])
    return rng.permutation(xyz) + rng.normal(0, 0.004, xyz.shape)


def _readings(rng: Generator) -> list[Frame]:
    """The true one first."""

    def scale(low: float, high: float) -> float:
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    true = scale(0.85, 1.25)
    turned = [Frame(true, up) for up in UP_AXES]
    wrong = [scale(0.08, 0.25), scale(0.25, 0.42), scale(2.6, 4), scale(4, 12)]
    both = [Frame(size, rng.choice(list(UP_AXES)[1:])) for size in wrong[1:3]]
    return [*turned, *map(Frame, wrong), *both]


def examples(count: int) -> np.ndarray:
    """(count, readings, FEATURE_COUNT)."""
    rng, rows = np.random.default_rng(SEED), []
    for number in trange(count, unit="scene"):
        cloud = read_points(_view(rng) if number % 5 > 1 else _whole(rng))
        rows.append([features(PreparedScan(cloud, one, ModelInput())) for one in _readings(rng)])
    return np.array(rows, np.float32)


def fit(scenes: torch.Tensor) -> dict[str, np.ndarray]:
    """Noise in the features keeps it from leaning on what only generated rooms have."""
    torch.manual_seed(SEED)
    hidden, out = nn.Linear(FEATURE_COUNT, HIDDEN), nn.Linear(HIDDEN, 1)
    network = nn.Sequential(hidden, nn.ReLU(), out, nn.Flatten())
    optimizer = torch.optim.AdamW(network.parameters(), 0.01, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    is_true, spread = torch.eye(scenes.shape[1])[0].expand(len(scenes), -1), scenes.std((0, 1))
    for _ in range(STEPS):
        logits = network(scenes + 0.3 * spread * torch.randn_like(scenes))
        loss = nn.functional.binary_cross_entropy_with_logits(logits, is_true)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    parts = dict(hidden=hidden.weight, hidden_bias=hidden.bias, out=out.weight, out_bias=out.bias)
    return {name: part.detach().numpy() for name, part in parts.items()}


if __name__ == "__main__":
    np.savez(WEIGHTS, **fit(torch.from_numpy(examples(SCENES))))
