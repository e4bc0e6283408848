"""The ways in which real scans are untidy, applied to a clean, level one at a random strength."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from pointdet_plugin.io import UP_AXES
from pointdet_plugin.synthesis import generate_room
from pointdet_plugin.synthesis.furniture import CLASSES

MAX_STRAYS = 0.1
MAX_TILT = 20  # degrees


class Scene(NamedTuple):
    points: np.ndarray  # (N, 6) level and in metres, like the boxes
    boxes: np.ndarray  # (K, 7)
    names: np.ndarray  # (K,)
    floor: float = 0.0
    matrix: np.ndarray = np.eye(3)  # with `shift`, from there to the file's frame
    shift: np.ndarray = np.zeros(3)
    zeros: int = 0  # rows at the file's origin

    def as_saved(self) -> np.ndarray:
        xyz = self.points[:, :3] @ self.matrix.T + self.shift
        rows = np.column_stack([xyz, self.points[:, 3:]])
        places = np.linspace(0, len(rows), self.zeros).astype(int)
        return np.insert(rows, places, 0, axis=0)


Spoil = Callable[[Scene, Generator, float], Scene]  # the strength runs from 0 to 1


def _with(scene: Scene, rng: Generator, xyz: np.ndarray) -> Scene:
    colors = scene.points[rng.integers(len(scene.points), size=len(xyz)), 3:]
    points = np.concatenate([scene.points, np.column_stack([xyz, colors])])
    return scene._replace(points=rng.permutation(points))


def _count(scene: Scene, strength: float) -> int:
    return round(MAX_STRAYS * strength * len(scene.points))


def _bounds(scene: Scene) -> np.ndarray:
    return np.percentile(scene.points[:, :3], (3, 97), axis=0)


def under_floor(scene: Scene, rng: Generator, strength: float) -> Scene:
    """Noise, down to a depth of 0.3 to 2 m."""
    xyz = scene.points[rng.integers(len(scene.points), size=_count(scene, strength)), :3]
    xyz[:, 2] = scene.floor - rng.uniform(0.05, rng.uniform(0.3, 2), len(xyz))
    return _with(scene, rng, xyz)


def glossy_floor(scene: Scene, rng: Generator, strength: float) -> Scene:
    """A faint mirror image of everything, or a full one of what is near one spot."""
    xyz = scene.points[scene.points[:, 2] > scene.floor + 0.05, :3]
    distances = np.linalg.norm(xyz - (*rng.choice(xyz)[:2], scene.floor), axis=1)
    rows = distances.argsort() if rng.random() < 0.5 else rng.permutation(len(xyz))
    image = xyz[rows[: _count(scene, strength)]] * (1, 1, -1) + (0, 0, 2 * scene.floor)
    return _with(scene, rng, image + rng.normal(0, 0.01, image.shape))


def landing(scene: Scene, rng: Generator, strength: float) -> Scene:
    """Up to 2 square metres beside the scene, one to three steps down."""
    side, (low, high) = np.sqrt(0.5 + 1.5 * strength), _bounds(scene)
    corner, axis = rng.uniform(low[:2], np.maximum(low[:2], high[:2] - side)), rng.integers(2)
    corner[axis] = high[axis] if rng.random() < 0.5 else low[axis] - side
    area = len(np.unique(scene.points[:, :3] // 0.25, axis=0)) * 0.25**2
    count = min(round(len(scene.points) * side**2 / area), _count(scene, 1))
    z = scene.floor - 0.18 * rng.integers(1, 4) + rng.normal(0, 0.005, count)
    return _with(scene, rng, np.column_stack([corner + side * rng.random((count, 2)), z]))


def floaters(scene: Scene, rng: Generator, strength: float) -> Scene:
    """4 to 15 m from the middle, singly or in clumps."""
    count = _count(scene, strength)
    places = rng.normal(size=(count if rng.random() < 0.5 else 30, 3))
    places *= rng.uniform(4, 15, (len(places), 1)) / np.linalg.norm(places, axis=1, keepdims=True)
    xyz = np.resize(places, (count, 3)) + rng.normal(0, 0.2, (count, 3))
    return _with(scene, rng, xyz + _bounds(scene).mean(0))


def window(scene: Scene, rng: Generator, strength: float) -> Scene:
    """Foliage or a facade, 2 to 8 m beyond one side, from below the floor upwards."""
    (low, high), axis, count = _bounds(scene), rng.integers(2), _count(scene, strength)
    xyz = rng.uniform(low - (1, 1, rng.uniform(0, 2)), high + 1, (count, 3))
    out = rng.uniform(2, 8, count if rng.random() < 0.5 else 1) + rng.normal(0, 0.02, count)
    xyz[:, axis] = high[axis] + out if rng.random() < 0.5 else low[axis] - out
    return _with(scene, rng, xyz)


def tilt(scene: Scene, rng: Generator, strength: float) -> Scene:
    azimuth = rng.uniform(0, 2 * np.pi)
    axis = np.array([np.cos(azimuth), np.sin(azimuth), 0])
    rotation = Rotation.from_rotvec(axis * MAX_TILT * strength, degrees=True)
    return scene._replace(matrix=scene.matrix @ rotation.as_matrix())


def feet(scene: Scene, rng: Generator, strength: float) -> Scene:
    return scene._replace(matrix=scene.matrix / 0.3048)


def small_units(scene: Scene, rng: Generator, strength: float) -> Scene:
    return scene._replace(matrix=scene.matrix * rng.choice([100, 1000, 1 / 0.0254]))


def no_scale(scene: Scene, rng: Generator, strength: float) -> Scene:
    """As from one camera, which cannot tell sizes."""
    return scene._replace(matrix=scene.matrix * (0.4 - 0.25 * strength))


def y_up(scene: Scene, rng: Generator, strength: float) -> Scene:
    return scene._replace(matrix=np.array(UP_AXES["y"]).T @ scene.matrix)


def z_down(scene: Scene, rng: Generator, strength: float) -> Scene:
    return scene._replace(matrix=np.array(UP_AXES["-z"]).T @ scene.matrix)


def no_returns(scene: Scene, rng: Generator, strength: float) -> Scene:
    """Rows at 0, 0, 0 in a georeferenced scan."""
    return scene._replace(shift=np.array([4e5, 5.6e6, 120]), zeros=_count(scene, strength))


def few_points(scene: Scene, rng: Generator, strength: float) -> Scene:
    """From 1,500 down to 500."""
    return scene._replace(points=rng.permutation(scene.points)[: round(1500 / 3**strength)])


def generated(seed: int | tuple[int, ...], count: int = 20_000, **options: bool) -> Scene:
    room = generate_room(seed, count, **options)
    return Scene(
        room.points.astype(float), room.boxes.astype(float), np.array(CLASSES)[room.labels]
    )


def stacked(scenes: list[Scene], rng: Generator) -> Scene:
    """One above another, each 0.1 to 0.5 m over the top of the last, and at least 2.6 m."""
    parts, floor = [], scenes[0].floor
    for scene in scenes:
        shift = (_bounds(scenes[0]) - _bounds(scene)).mean(0)
        shift[2] = floor - scene.floor
        parts.append((scene.points + np.pad(shift, (0, 3)), scene.boxes + np.pad(shift, (0, 4))))
        floor += max(2.6, scene.points[:, 2].max() - scene.floor + rng.uniform(0.1, 0.5))
    points, boxes = map(np.concatenate, zip(*parts, strict=True))
    names = np.concatenate([scene.names for scene in scenes])
    return Scene(rng.permutation(points), boxes, names, scenes[0].floor)


STRAYS = (under_floor, glossy_floor, floaters, window, no_returns)


def untidy(scene: Scene, rng: Generator, strength: float) -> Scene:
    """Strays of every kind, which share one strength, with a landing and a tilt."""
    scene = landing(scene, rng, rng.random())
    for spoil, share in zip(STRAYS, rng.dirichlet(np.ones(len(STRAYS))), strict=True):
        scene = spoil(scene, rng, strength * share)
    return tilt(scene, rng, rng.random())


def misread(scene: Scene, rng: Generator, strength: float) -> Scene:
    """Untidy, and also in other units and on its side."""
    scene = untidy(scene, rng, strength)
    for spoil in ((feet, small_units)[rng.integers(2)], (y_up, z_down)[rng.integers(2)]):
        scene = spoil(scene, rng, strength)
    return scene


def boxes_back(scene: Scene, corners: np.ndarray) -> np.ndarray:
    """(K, 7) boxes in the clean frame, from their (K, 8, 3) corners in the file's."""
    corners = (corners - scene.shift) @ np.linalg.inv(scene.matrix).T
    edges = corners[:, [4, 2, 1]] - corners[:, :1]
    steepest = np.abs(edges[..., 2] / np.linalg.norm(edges, axis=2)).argmax(axis=1)
    edges = np.take_along_axis(edges, (steepest[:, None] + (1, 2, 0))[..., None] % 3, axis=1)
    yaws = np.arctan2(edges[:, 0, 1], edges[:, 0, 0])
    return np.column_stack([corners.mean(axis=1), np.linalg.norm(edges, axis=2), yaws])
