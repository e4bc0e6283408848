"""What each kind of room holds."""

import math
from collections.abc import Callable

from numpy.random import Generator

from . import clutter, furniture, groups
from .floor_plan import FloorPlan
from .groups import Group, Item, make
from .solids import Mesh

# For each kind: its least and greatest side in metres, and how many of each group it expects.
# A count of 1.5 gives one group, and a second one half of the time.
ROOM_KINDS: dict[str, tuple[float, float, dict[str, float]]] = {
    "bathroom": (2.0, 3.4, {"bathtub": 0.8, "toilet": 1, "washing": 1}),
    "bedroom": (
        3.2,
        5.2,
        {"sleeping": 1.2, "workplace": 0.5, "storage": 1.4, "bookshelf": 0.3, "armchair": 0.3},
    ),
    "office": (
        3.0,
        5.8,
        {"dining": 0.4, "workplace": 2, "bookshelf": 1.3, "storage": 1, "lounge": 0.2},
    ),
    "living room": (
        3.5,
        5.8,
        {"lounge": 1.3, "dining": 0.4, "storage": 1.2, "bookshelf": 0.8, "armchair": 1},
    ),
    "kitchen": (3.0, 5.2, {"kitchen": 1.6, "refrigerator": 0.5, "dining": 0.9, "storage": 0.3}),
    "meeting room": (3.8, 6.0, {"dining": 2.2, "storage": 0.6, "bookshelf": 0.4, "chair": 1.5}),
    "studio": (
        4.8,
        7.2,
        {"sleeping": 1, "kitchen": 1, "lounge": 1, "dining": 0.7, "workplace": 0.7}
        | {"refrigerator": 0.5, "storage": 1.5, "bookshelf": 0.5, "toilet": 0.5, "bathtub": 0.3},
    ),
}
# The chance that a group stands free of the walls.
FREE_STANDING = {"dining": 0.85, "lounge": 0.35, "armchair": 0.6, "workplace": 0.15, "chair": 0.5}


def _count(rng: Generator, expected: float) -> range:
    return range(int(expected + rng.random()))


def _group(rng: Generator, name: str) -> Group:
    if name in furniture.FURNITURE:
        return [make(rng, name)]
    arrange: Callable[[Generator], Group] = getattr(groups, name)
    return arrange(rng)


def _break_up(rng: Generator, plan: FloorPlan) -> None:
    """Few rooms are plain rectangles."""
    width, depth = plan.size
    if rng.random() < 0.5:
        plan.add_masonry(*((0, rng.uniform(0.08, 0.35) * side) for side in plan.size))
    if width > 4.5 and rng.random() < 0.5:
        x = rng.uniform(0.4, 0.65) * width
        plan.add_masonry((x, x + furniture.WALL_THICKNESS), (rng.uniform(0.55, 0.8) * depth, depth))


def _add_door(rng: Generator, plan: FloorPlan) -> None:
    if rng.random() < 0.75:
        plan.put_by_wall([make(rng, "door")], gap=0, clearance=0.6, set_in=True)
        return
    leaf = Item.of("door", furniture.door(rng, framed=False))
    doorway = Item("wall", Mesh(*(part[:0] for part in leaf.mesh)), leaf.box)  # only its opening
    width = leaf.box[4]
    opened = leaf.moved(y=-width / 2).moved(y=width / 2, yaw=rng.normal(math.pi / 2, 0.12))
    plan.put_by_wall([doorway, opened], gap=0, clearance=0.1, set_in=True)


def _dress_walls(rng: Generator, plan: FloorPlan, perimeter: float) -> None:
    for _ in _count(rng, perimeter / 25):
        curtain = make(rng, "curtain")
        plan.put_by_wall([curtain.moved(z=2.35 - curtain.box[5])], clearance=0)
    for _ in _count(rng, perimeter / 25):
        window = Item.of("clutter", clutter.window(rng).moved(z=rng.uniform(0.8, 1.0)))
        plan.put_by_wall([window], gap=0, set_in=True)
    for _ in _count(rng, perimeter / 16):
        plan.put_by_wall([make(rng, "picture").moved(z=rng.uniform(1.0, 1.4))], gap=0)
    for _ in _count(rng, perimeter / 14):
        mesh, above = clutter.wall_clutter(rng)
        plan.put_by_wall([Item.of("clutter", mesh.moved(z=above))], gap=0.02, clearance=0)


def furnish(rng: Generator) -> FloorPlan:
    smallest, largest, contents = list(ROOM_KINDS.values())[rng.integers(len(ROOM_KINDS))]
    width, depth = rng.uniform(smallest, largest, 2)
    plan = FloorPlan(rng, width, depth)
    _break_up(rng, plan)
    for _ in _count(rng, 0.8 + width * depth / 40):
        _add_door(rng, plan)
    crowding = rng.uniform(1, 1.7)
    for name, expected in (contents | {"garbagebin": 0.9}).items():
        for _ in _count(rng, expected * crowding):
            if rng.random() < FREE_STANDING.get(name, 0):
                plan.put_anywhere(_group(rng, name))
            else:
                plan.put_by_wall(_group(rng, name))
    _dress_walls(rng, plan, perimeter=2 * (width + depth))
    for _ in _count(rng, rng.uniform(0, 0.25) * width * depth):
        thing = [Item.of("clutter", clutter.floor_clutter(rng))]
        if rng.random() < 0.6:
            plan.put_by_wall(thing, gap=0.3, clearance=0)
        else:
            plan.put_anywhere(thing, askew=1)
    if min(width, depth) > 3.2 and rng.random() < 0.4:
        plan.items.append(Item.of("floor", clutter.rug(rng).moved(width / 2, depth / 2)))
    return plan
