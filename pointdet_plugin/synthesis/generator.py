"""Furnishes a room, scans it, and labels what the scan shows."""

import math

import numpy as np

from ..io.scan import Scan
from . import scanner
from .furnishing import furnish
from .furniture import CLASSES, FURNITURE
from .groups import Group, Item
from .solids import join, turn

POINT_CLASSES = (*CLASSES, "floor", "wall", "clutter")
MIN_RAYS = 6000  # so that a small sample does not change which objects count as seen
MIN_SHARE = 0.002  # of the points; an object with fewer is clutter
MIN_COVER = 0.45  # of its two best-seen sides; so is an object of which less is seen


def _is_seen(item: Item, xyz: np.ndarray, least_points: float) -> bool:
    if item.name not in CLASSES or len(xyz) < least_points:
        return False
    cover = np.ptp(turn(item.box[6]) @ xyz.T, axis=1) / item.box[3:6]
    return bool(np.median(cover) > MIN_COVER)


def _box(item: Item, oriented: bool) -> np.ndarray:
    return item.box if oriented else Item.of(item.name, item.mesh).box


def _seen_items(items: Group, xyz: np.ndarray, owners: np.ndarray) -> list[int]:
    least = MIN_SHARE * len(xyz)
    return [n for n, item in enumerate(items) if _is_seen(item, xyz[owners == n], least)]


def generate_room(
    seed: int | tuple[int, ...], num_points: int, oriented: bool = False, single_view: bool = False
) -> Scan:
    """One room, the same for the same arguments: scanned whole, or as a single depth image.

    If `oriented`, it stands at any angle. Otherwise it is square to the axes, and so are the boxes.
    """
    rng = np.random.default_rng(seed)
    plan = furnish(rng)
    cameras = scanner.aim(rng, plan, single_view)
    items = plan.items + plan.shell(ceiling=single_view)
    mesh = join(item.mesh for item in items)

    count = max(num_points, MIN_RAYS // 3)
    hits = scanner.scan(rng, mesh, cameras, count * 3 // (2 if single_view else 1))
    hits = scanner.thin(rng, hits, count, evenness=0 if single_view else rng.uniform(0.6, 1))
    owners = np.repeat(range(len(items)), [len(item.mesh.triangles) for item in items])
    owners = owners[hits.triangles]
    seen = _seen_items(items, hits.xyz, owners)

    instances = np.zeros(len(items), np.int64)
    instances[seen] = np.arange(1, len(seen) + 1)
    names = [
        "clutter" if item.name in CLASSES and not instance else item.name
        for item, instance in zip(items, instances, strict=True)
    ]
    labels = np.array([POINT_CLASSES.index(name) for name in names])

    yaw = rng.uniform(-math.pi, math.pi) * oriented
    shift = -np.array([*plan.size, 0]) / 2 @ turn(yaw)
    placed = (items[n].moved(shift[0], shift[1], yaw=yaw) for n in seen)
    boxes = np.array([_box(item, oriented) for item in placed]).reshape(-1, 7)
    boxes[:, 6] = (boxes[:, 6] + math.pi) % math.tau - math.pi
    places = np.concatenate([hits.xyz @ turn(yaw) + shift, boxes[:, :3]])
    xyz, boxes[:, :3] = np.split(scanner.warp(rng, places, single_view), [count])
    points = np.column_stack([xyz, scanner.photograph(rng, mesh, hits)])
    owners = owners[:num_points]
    return Scan(
        points[:num_points].astype(np.float32),
        boxes.astype(np.float32),
        labels[seen],
        labels[owners],
        instances[owners],
    )


def generate_object(seed: int | tuple[int, ...], label: int, num_points: int) -> np.ndarray:
    """(N, 3) points all over one piece of furniture, at any yaw."""
    rng = np.random.default_rng(seed)
    item = Item.of(CLASSES[label], FURNITURE[CLASSES[label]](rng))
    mesh = item.mesh.moved(*-item.box[:3]).moved(yaw=rng.uniform(0, math.tau))
    areas = np.linalg.norm(mesh.area_vectors(), axis=1)
    corners = rng.choice(mesh.triangles, num_points, p=areas / areas.sum())
    xyz = (corners * rng.dirichlet((1, 1, 1), num_points)[..., None]).sum(axis=1)
    return xyz + rng.normal(0, 0.005, xyz.shape)
