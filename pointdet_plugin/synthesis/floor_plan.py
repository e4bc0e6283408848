"""A room's walls, and where there is still space."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from .furniture import WALL_THICKNESS
from .groups import Group, Item
from .solids import BLOCK, Mesh, Paint, Span, any_paint, dyed, join, pale, solid

TRIES = 12

Space = tuple[Span, Span, Span]
Pose = tuple[float, float, float]  # x, y and yaw


@dataclass
class Wall:
    """Seen from its middle at (x, y), the room lies towards `yaw` and the wall runs along y."""

    x: float
    y: float
    yaw: float
    length: float
    openings: list[tuple[Span, Span]] = field(default_factory=list)  # along it, and in z

    def pose(self, out: float, along: float) -> Pose:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x + out * cos - along * sin, self.y + out * sin + along * cos, self.yaw

    def mesh(self, height: float, paint: Paint) -> Mesh:
        ends = sorted(
            {-self.length / 2, self.length / 2, *(y for o in self.openings for y in o[0])}
        )
        parts = []
        for y in pairwise(ends):
            gaps = sorted(z for along, z in self.openings if along[0] < sum(y) / 2 < along[1])
            levels = [0, *(level for gap in gaps for level in gap), height]
            for z in zip(levels[::2], levels[1::2], strict=True):
                parts.append(solid(BLOCK, (-WALL_THICKNESS, 0), y, z, paint))
        return join(parts).moved(self.x, self.y, yaw=self.yaw)


def _walls_of(x: Span, y: Span, facing_in: bool) -> list[Wall]:
    flip = 0 if facing_in else math.pi
    return [
        Wall(x[0], sum(y) / 2, flip, y[1] - y[0]),
        Wall(x[1], sum(y) / 2, flip + math.pi, y[1] - y[0]),
        Wall(sum(x) / 2, y[0], flip + math.pi / 2, x[1] - x[0]),
        Wall(sum(x) / 2, y[1], flip - math.pi / 2, x[1] - x[0]),
    ]


def _space_of(group: Group) -> Space:
    boxes = np.array([item.box for item in group])
    cos, sin = np.abs(np.cos(boxes[:, 6:])), np.abs(np.sin(boxes[:, 6:]))
    reach = np.hstack([boxes[:, 3:5] * cos + boxes[:, 4:2:-1] * sin, boxes[:, 5:6]]) / 2
    low, high = (boxes[:, :3] - reach).min(axis=0), (boxes[:, :3] + reach).max(axis=0)
    x, y, z = zip(low.tolist(), high.tolist(), strict=True)
    return x, y, z


def _posed(space: Space, pose: Pose) -> Space:
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    xs = [pose[0] + x * cos - y * sin for x in space[0] for y in space[1]]
    ys = [pose[1] + x * sin + y * cos for x in space[0] for y in space[1]]
    return (min(xs), max(xs)), (min(ys), max(ys)), space[2]


def _overlap(a: Space, b: Space) -> bool:
    return all(p[0] < q[1] - 1e-6 and q[0] < p[1] - 1e-6 for p, q in zip(a, b, strict=True))


class FloorPlan:
    """A floor from the origin to (width, depth). A group that finds no space is left out."""

    def __init__(self, rng: Generator, width: float, depth: float) -> None:
        self.rng = rng
        self.size = width, depth
        self.height = rng.uniform(2.35, 2.9)
        self.paint = pale(rng) if rng.random() < 0.85 else dyed(rng)
        self.outer_walls = _walls_of((0, width), (0, depth), facing_in=True)
        self.walls = list(self.outer_walls)
        self.items: Group = []
        self.taken: list[Space] = []

    def add_masonry(self, x: Span, y: Span) -> None:
        """A partition, a pillar or a cut-off corner."""
        space = x, y, (0, self.height)
        self.taken.append(space)
        self.items.append(Item.of("wall", solid(BLOCK, *space, self.paint)))
        self.walls += _walls_of(x, y, facing_in=False)

    def is_free(self, space: Space) -> bool:
        spans = zip(space, self.size, strict=False)
        inside = all(low > -1e-6 and high < size + 1e-6 for (low, high), size in spans)
        return inside and not any(_overlap(space, other) for other in self.taken)

    def _claim(self, group: Group, space: Space, pose: Pose) -> bool:
        posed = _posed(space, pose)
        if not self.is_free(posed):
            return False
        self.taken.append(posed)
        self.items += [item.moved(pose[0], pose[1], yaw=pose[2]) for item in group]
        return True

    def put_anywhere(self, group: Group, askew: float = 0.3) -> None:
        """Square to the walls, but for a share `askew` of the times."""
        space = _space_of(group)
        for _ in range(TRIES):
            x, y, chance, yaw = self.rng.uniform(0, (*self.size, 1, math.tau))
            if chance > askew:
                yaw -= yaw % (math.pi / 2)
            if self._claim(group, space, (x, y, yaw)):
                return

    def put_by_wall(
        self, group: Group, gap: float = 0.1, clearance: float = 0.3, set_in: bool = False
    ) -> None:
        """With its back up to `gap` from a wall, and `clearance` kept free before it.

        With `set_in`, an outer wall gets an opening for the group's first item.
        """
        x, y, z = _space_of(group)
        space = (0, x[1] - (0 if set_in else x[0]) + clearance), y, z
        group = group if set_in else [item.moved(x=-x[0]) for item in group]
        walls = self.outer_walls if set_in else self.walls
        walls = [wall for wall in walls if wall.length > y[1] - y[0]]
        for _ in range(TRIES * bool(walls)):
            wall = walls[self.rng.integers(len(walls))]
            first, last = -wall.length / 2 - y[0], wall.length / 2 - y[1]
            # Clipping sends a share of the furniture into the corners.
            along = min(max(self.rng.uniform(first - 0.4, last + 0.4), first), last)
            if self._claim(group, space, wall.pose(self.rng.uniform(0, gap), along)):
                if set_in:
                    _, (low, high), heights = _space_of(group[:1])
                    wall.openings.append(((along + low, along + high), heights))
                return

    def shell(self, ceiling: bool) -> Group:
        x, y = ((-WALL_THICKNESS, size + WALL_THICKNESS) for size in self.size)
        meshes = [wall.mesh(self.height, self.paint) for wall in self.outer_walls]
        if ceiling:
            meshes.append(solid(BLOCK, x, y, (self.height, self.height + 0.1), pale(self.rng)))
        floor = solid(BLOCK, x, y, (-0.1, 0), any_paint(self.rng))
        return [Item.of("floor", floor), Item.of("wall", join(meshes))]
