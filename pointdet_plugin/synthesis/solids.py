"""Coloured triangle meshes, and the few solids that everything in a room is made of."""

import math
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull

Span = tuple[float, float]  # from and to, in metres
Paint = tuple[float, float, float, float]  # red, green, blue, and how strongly it is patterned


class Mesh(NamedTuple):
    triangles: np.ndarray  # (T, 3 corners, 3)
    paints: np.ndarray  # (T, 4)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        by_axis = np.ascontiguousarray(self.triangles.reshape(-1, 3).T)
        return by_axis.min(axis=1), by_axis.max(axis=1)

    def area_vectors(self) -> np.ndarray:
        first, second, third = self.triangles.swapaxes(0, 1)
        return np.cross(second - first, third - first) / 2

    def normals(self) -> np.ndarray:
        vectors = self.area_vectors()
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)

    def moved(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> "Mesh":
        """Turned about the origin, then shifted."""
        corners = self.triangles.reshape(-1, 3) @ turn(yaw) + (x, y, z)
        return self._replace(triangles=corners.reshape(-1, 3, 3))


def turn(yaw: float) -> np.ndarray:
    """The matrix that turns rows of xyz about z."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def join(meshes: Iterable[Mesh]) -> Mesh:
    return Mesh(*(np.concatenate(arrays) for arrays in zip(*meshes, strict=True)))


def around(middle: float, length: float) -> Span:
    return middle - length / 2, middle + length / 2


def _hull(points: Iterable[tuple[float, ...]]) -> np.ndarray:
    corners = np.array(list(points), dtype=float)
    return corners[ConvexHull(corners).simplices]


def _lathe(radii: dict[float, float]) -> np.ndarray:
    """A solid with these radii at these heights."""
    angles = np.arange(8) * math.tau / 8
    return _hull((r * math.cos(a), r * math.sin(a), z) for z, r in radii.items() for a in angles)


def _bevelled(flat: float) -> np.ndarray:
    corners = np.array(list(product((-0.5, 0.5), repeat=3)))
    return _hull(map(tuple, np.concatenate([corners * (flat + (1 - flat) * a) for a in np.eye(3)])))


# Each fills the unit cube around the origin.
BLOCK = _hull(product((-0.5, 0.5), repeat=3))
CUSHION = _bevelled(0.8)
LUMP = _bevelled(0.45)
CYLINDER = _lathe({-0.5: 0.5, 0.5: 0.5})
CRATE, TUBE = (shape[shape[..., 2].min(axis=1) < 0.5] for shape in (BLOCK, CYLINDER))  # open on top


def solid(
    shape: np.ndarray, x: Span, y: Span, z: Span, paint: Paint, foot: float = 1, lean: float = 0
) -> Mesh:
    """A shape stretched over three spans. Its bottom is `foot` times as wide as its top, which
    lies `lean` metres further along x."""
    triangles = shape * (x[1] - x[0], y[1] - y[0], z[1] - z[0])
    if foot != 1 or lean:
        rise = shape[..., 2:] + 0.5
        triangles[..., :2] *= foot + (1 - foot) * rise
        triangles[..., :1] += lean * rise
    triangles += (sum(x) / 2, sum(y) / 2, sum(z) / 2)
    return Mesh(triangles, np.full((len(shape), 4), paint))


def sheet(x: np.ndarray, y: np.ndarray, z: Span, paint: Paint) -> Mesh:
    """An upright surface along the line through (x, y)."""
    low, high = (np.column_stack([x, y, np.full(len(x), height)]) for height in z)
    halves = (low[:-1], low[1:], high[1:]), (low[:-1], high[1:], high[:-1])
    triangles = np.concatenate([np.stack(half, axis=1) for half in halves])
    return Mesh(triangles, np.full((len(triangles), 4), paint))


def pale(rng: Generator) -> Paint:
    light, warmth = rng.uniform(0.6, 0.95), rng.uniform(-0.03, 0.2)
    return light, light * (1 - warmth / 2), light * (1 - warmth), 0.02


def wood(rng: Generator) -> Paint:
    light = rng.uniform(0.2, 0.85)
    return light, light * rng.uniform(0.6, 0.85), light * rng.uniform(0.35, 0.6), 0.06


def dark(rng: Generator) -> Paint:
    light = rng.uniform(0.06, 0.35)
    return light, light, light * rng.uniform(0.9, 1.2), 0.04


def dyed(rng: Generator) -> Paint:
    red, green, blue = rng.uniform(0.15, 0.65) * rng.uniform(0.5, 1.5, 3)
    return red, green, blue, rng.uniform(0.03, 0.25)


def any_paint(rng: Generator) -> Paint:
    return (pale, wood, dark, dyed)[rng.integers(4)](rng)


def veneer(rng: Generator) -> Paint:
    return (wood, wood, pale, pale, dark)[rng.integers(5)](rng)
