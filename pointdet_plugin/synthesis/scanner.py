"""A hand-held depth camera: where it is held, what its rays hit, and what it gets wrong."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .floor_plan import FloorPlan
from .furniture import CLASSES
from .solids import Mesh

HALF_VIEW = (0.56, 0.42)  # tangents of half the field of view, across and up
MAX_RANGE = 7.0  # metres
VIEWS = 48  # that are fused into a whole room
DENSITY_CELL = 0.25  # metres
SUBJECTS = set(CLASSES) - {"door", "picture", "curtain"}


class Cameras(NamedTuple):
    positions: np.ndarray  # (V, 3)
    yaws: np.ndarray  # (V,)
    pitches: np.ndarray  # (V,)


class Hits(NamedTuple):
    xyz: np.ndarray  # (N, 3)
    triangles: np.ndarray  # (N,)
    views: np.ndarray  # (N,)


def _standing_places(rng: Generator, plan: FloorPlan) -> np.ndarray:
    """(P, 3) places for the camera, clear of anything tall."""
    places = rng.uniform(
        (0.25, 0.25, 1.1), (plan.size[0] - 0.25, plan.size[1] - 0.25, 1.7), (64, 3)
    )
    solids = np.array([item.box for item in plan.items]).reshape(-1, 7)
    reach = np.abs(solids[:, 3:5] * np.cos(solids[:, 6:])) / 2 + 0.2
    reach += np.abs(solids[:, 4:2:-1] * np.sin(solids[:, 6:])) / 2
    near = (np.abs(places[:, None, :2] - solids[:, :2]) < reach).all(axis=2)
    clear = ~(near & (solids[:, 2] + solids[:, 5] / 2 > 1.1)).any(axis=1)
    return places[clear] if clear.any() else places


def aim(rng: Generator, plan: FloorPlan, single_view: bool) -> Cameras:
    """People point a scanner at the furniture. For a whole room, they also look around."""
    count, places = 1 if single_view else VIEWS, _standing_places(rng, plan)
    subjects = [item.box[:3] for item in plan.items if item.name in SUBJECTS]
    targets = rng.choice(subjects or [np.array([*plan.size, 0]) / 2], count)
    distances = np.linalg.norm(places[:, :2] - targets[:, None, :2], axis=2)
    wanted = rng.uniform(1.8, 3.6, (count, 1)) if single_view else rng.uniform(0.8, 3, (count, 1))
    positions = places[np.abs(distances - wanted).argmin(axis=1)]
    x, y, z = (targets - positions).T
    yaws = np.arctan2(y, x) + rng.normal(0, 0.15, count)
    pitches = np.minimum(np.arctan2(z, np.hypot(x, y)), -0.15) + rng.normal(0, 0.06, count)
    if not single_view:
        roaming = count * 2 // 3
        positions[:roaming] = rng.choice(places, roaming)
        yaws[:roaming] = np.arange(roaming) * math.tau / roaming
        pitches[:roaming] = rng.uniform(-0.9, rng.uniform(-0.35, 0.1), roaming)
    return Cameras(positions, yaws, pitches)


def _cast(triangles: np.ndarray, origins: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each ray's first triangle, or -1, and the distance to it in ray lengths."""
    import igl  # only making rooms needs it

    corners, faces = triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3)
    tree = igl.AABB()
    tree.init(corners, faces)
    return tree.intersect_ray_first(corners, faces, origins, rays)[:2]


def scan(rng: Generator, mesh: Mesh, cameras: Cameras, ray_count: int) -> Hits:
    views = np.arange(ray_count) * len(cameras.yaws) // ray_count
    across, up = (rng.uniform(-half, half, ray_count) for half in HALF_VIEW)
    cos, sin = np.cos(cameras.pitches)[views], np.sin(cameras.pitches)[views]
    ahead, rise = cos - up * sin, sin + up * cos
    cos, sin = np.cos(cameras.yaws)[views], np.sin(cameras.yaws)[views]
    rays = np.column_stack([ahead * cos - across * sin, ahead * sin + across * cos, rise])
    triangles, depths = _cast(mesh.triangles, cameras.positions[views], rays)
    kept = np.flatnonzero((triangles >= 0) & (depths < MAX_RANGE))
    triangles, depths, rays, views = triangles[kept], depths[kept], rays[kept], views[kept]

    # Depth is noisier far away, and is lost on dark surfaces and at grazing angles.
    facing = np.abs(np.einsum("ni,ni->n", mesh.normals()[triangles], rays))
    returned = np.minimum(facing / 0.2, mesh.paints[:, :3].max(axis=1)[triangles] / 0.15)
    fusion = 1 if len(cameras.yaws) == 1 else 0.3  # fusing views averages their noise
    noise = rng.uniform(0.5, 1.5) * (0.003 + 0.0015 * fusion * depths**2)
    drifted = cameras.positions + rng.normal(0, 0.005, cameras.positions.shape)
    xyz = drifted[views] + rays * (depths + noise * rng.standard_normal(len(depths)))[:, None]
    in_a_hole = _waves(rng, xyz, 2.0).sum(axis=1) > rng.uniform(1.7, 3)  # gloss, glare and gaps
    kept = np.flatnonzero((rng.random(len(xyz)) < returned) & ~in_a_hole)
    return Hits(xyz[kept], triangles[kept], views[kept])


def thin(rng: Generator, hits: Hits, count: int, evenness: float) -> Hits:
    """`count` of the hits. With an `evenness` of 1, crowded places lose their surplus entirely."""
    cells = np.floor(hits.xyz / DENSITY_CELL).astype(np.int64) % 64 @ (64**2, 64, 1)
    crowding = np.bincount(cells)[cells] ** evenness
    order = np.argsort(rng.standard_exponential(len(cells)) * crowding)
    rows = rng.permutation(np.resize(order, count))
    return Hits(*(values[rows] for values in hits))


def _waves(rng: Generator, xyz: np.ndarray, wavelength: float) -> np.ndarray:
    """(N, 3) smooth noise of about unit size."""
    phases = xyz @ rng.normal(0, math.tau / wavelength, (3, 3)) + rng.uniform(0, math.tau, 3)
    return np.sin(phases.astype(np.float32))


def warp(rng: Generator, xyz: np.ndarray, single_view: bool) -> np.ndarray:
    """No scanned wall is quite flat, and no floor quite level."""
    warped = xyz + rng.uniform(0.002, 0.015) * _waves(rng, xyz, 8.0)
    warped += rng.uniform(0.001, 0.005) * _waves(rng, xyz, 1.0)
    slope = rng.normal(0, 0.012 if single_view else 0.003, 2)
    warped[:, 2] += (xyz[:, :2] - xyz[:, :2].mean(axis=0)) @ slope
    return warped


def photograph(rng: Generator, mesh: Mesh, hits: Hits) -> np.ndarray:
    """(N, 3) colours from 0 to 255, under uneven, tinted light and each view's own exposure."""
    paints = mesh.paints[hits.triangles]
    pattern = _waves(rng, hits.xyz, 0.5) @ rng.dirichlet((1, 1, 1), 3).T
    rgb = paints[:, :3] * (1 + 2 * paints[:, 3:] * pattern)
    shading = 0.75 + 0.25 * np.abs(mesh.normals() @ rng.dirichlet((1, 1, 3)))[hits.triangles]
    exposure = rng.uniform(0.75, 1.15) * rng.uniform(0.93, 1.07, VIEWS)[hits.views]
    light = shading * exposure * (1 + 0.12 * _waves(rng, hits.xyz, 8.0).mean(axis=1))
    rgb *= light[:, None] * (1, rng.uniform(0.9, 1), rng.uniform(0.75, 1.05))
    return (255 * (rgb + rng.normal(0, 0.012, rgb.shape))).clip(0, 255).round()
