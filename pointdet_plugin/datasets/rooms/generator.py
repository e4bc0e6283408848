"""Places furniture in a room and samples points on every surface."""

import math

import numpy as np
import torch

from ...ops import aligned_hull, box_iou_3d
from ..layout import Scan
from .furniture import CLASSES, FURNITURE

WALL_HEIGHT = 2.4  # metres, as are the next two
CLEARANCE = 0.15
NOISE = 0.005
SHELL_DENSITY = 0.25  # of the furniture's, so that a few thousand points still show the shapes
MAX_PLACEMENTS = 60
POINT_CLASSES = (*CLASSES, "floor", "wall")


def _arrange(
    rng: np.random.Generator, floor: np.ndarray, oriented: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes that lie within the floor and apart, and their labels."""
    kinds = list(FURNITURE.values())
    labels = rng.integers(len(kinds), size=MAX_PLACEMENTS)
    sizes = np.array([rng.uniform(kinds[label].smallest, kinds[label].largest) for label in labels])
    yaws = rng.uniform(-math.pi, math.pi, MAX_PLACEMENTS)
    if not oriented:
        yaws = np.round(yaws / (math.pi / 2)) * (math.pi / 2)
    leeway = (floor - np.hypot(sizes[:, :1], sizes[:, 1:2])) / 2
    boxes = np.column_stack([rng.uniform(-leeway, leeway), sizes[:, 2] / 2, sizes, yaws])

    widened = torch.from_numpy(boxes + np.array([0, 0, 0, CLEARANCE, CLEARANCE, 0, 0]))
    collides = (box_iou_3d(widened, widened) > 0).numpy()
    placed: list[int] = []
    for candidate in range(MAX_PLACEMENTS):
        if not collides[candidate, placed].any():
            placed.append(candidate)
    placed = placed[: rng.integers(4, 9)]
    return boxes[placed], labels[placed]


def _faces(box: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The top and the four sides of each part, as (F, 3, 3): a corner and two edges."""
    cos, sin = math.cos(box[6]), math.sin(box[6])
    axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) * box[3:6, None]
    faces = []
    for low, high in zip(parts[:, 0::2], parts[:, 1::2], strict=True):
        corner = box[:3] + (low - 0.5) @ axes
        x, y, z = axes * (high - low)[:, None]
        faces += [
            (corner + z, x, y),
            (corner, x, z),
            (corner + y, x, z),
            (corner, y, z),
            (corner + x, y, z),
        ]
    return np.array(faces)


def _sample(
    rng: np.random.Generator, faces: np.ndarray, density: np.ndarray | float, num_points: int
) -> tuple[np.ndarray, np.ndarray]:
    """Noisy points on the faces, and the face of each."""
    weights = np.linalg.norm(np.cross(faces[:, 1], faces[:, 2]), axis=1) * density
    chosen = rng.choice(len(faces), num_points, p=weights / weights.sum())
    xyz = faces[chosen, 0] + (rng.random((num_points, 2, 1)) * faces[chosen, 1:]).sum(axis=1)
    return xyz + rng.normal(0, NOISE, xyz.shape), chosen


def generate_object(seed: int | tuple[int, ...], label: int, num_points: int) -> np.ndarray:
    """(N, 3) points on one piece of furniture, at any yaw."""
    rng = np.random.default_rng(seed)
    kind = FURNITURE[CLASSES[label]]
    box = np.array([0, 0, 0, *rng.uniform(kind.smallest, kind.largest), rng.uniform(0, math.tau)])
    return _sample(rng, _faces(box, np.array(kind.parts)), 1.0, num_points)[0]


def generate_room(seed: int | tuple[int, ...], num_points: int, oriented: bool = False) -> Scan:
    """One room, the same for the same arguments. Unless `oriented`, every box has yaw 0."""
    rng = np.random.default_rng(seed)
    floor = rng.uniform(4, 6.5, 2)
    boxes, labels = _arrange(rng, floor, oriented)

    shell_box = np.array([0, 0, WALL_HEIGHT / 2, *floor, WALL_HEIGHT, 0])
    shell = _faces(shell_box, np.array([[0, 1, 0, 1, 0, 1]]))
    shell[0, 0, 2] = 0  # the top face becomes the floor
    kinds = list(FURNITURE.values())
    objects = [
        _faces(box, np.array(kinds[label].parts)) for box, label in zip(boxes, labels, strict=True)
    ]
    faces = np.concatenate([shell, *objects])
    owners = np.repeat(np.arange(len(objects) + 1), [len(shell), *map(len, objects)])

    xyz, chosen = _sample(rng, faces, np.where(owners == 0, SHELL_DENSITY, 1), num_points)
    rgb = rng.uniform(40, 220, (len(objects) + 1, 3))[owners[chosen]] + rng.normal(0, 6, xyz.shape)

    if not oriented:
        boxes = aligned_hull(torch.from_numpy(boxes)).numpy()
    points = np.column_stack([xyz, rgb.clip(0, 255).round()])
    face_labels = np.array([POINT_CLASSES.index("wall"), *labels])[owners]
    face_labels[0] = POINT_CLASSES.index("floor")
    return Scan(
        points.astype(np.float32),
        boxes.astype(np.float32),
        labels,
        face_labels[chosen],
        owners[chosen],
    )
