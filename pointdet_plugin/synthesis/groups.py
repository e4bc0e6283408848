"""Objects that stand together, such as a table with its chairs. Groups lie as furniture does."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from . import clutter, furniture
from .solids import Mesh, turn


class Item(NamedTuple):
    name: str  # one of POINT_CLASSES
    mesh: Mesh
    box: np.ndarray  # (7,)

    @classmethod
    def of(cls, name: str, mesh: Mesh) -> "Item":
        low, high = mesh.bounds()
        return cls(name, mesh, np.concatenate([(low + high) / 2, high - low, [0]]))

    def moved(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> "Item":
        centre = self.box[:3] @ turn(yaw) + (x, y, z)
        box = np.concatenate([centre, self.box[3:6], [self.box[6] + yaw]])
        return Item(self.name, self.mesh.moved(x, y, z, yaw), box)

    def centred_on(self, x: float, y: float, yaw: float) -> "Item":
        at = self.box[:3] @ turn(yaw)
        return self.moved(x - at[0], y - at[1], yaw=yaw)


Group = list[Item]


def make(rng: Generator, name: str) -> Item:
    return Item.of(name, furniture.FURNITURE[name](rng))


def _on_top(rng: Generator, item: Item, meshes: list[Mesh]) -> Group:
    """The item, with these strewn over it."""
    group, top = [item], item.box[2] + item.box[5] / 2
    for mesh in meshes:
        x, y = item.box[:2] + rng.uniform(-0.5, 0.5, 2) * np.maximum(item.box[3:5] - 0.35, 0)
        group.append(Item.of("clutter", mesh.moved(x, y, top, rng.normal(0, 0.3))))
    return group


def littered(rng: Generator, item: Item, most: int = 3) -> Group:
    return _on_top(rng, item, [clutter.trinket(rng) for _ in range(rng.integers(most + 1))])


def _drawn_up(rng: Generator, chair: Item, edge: tuple[float, ...], skew: float) -> Item:
    """A chair that faces an edge at (x, y, yaw): pushed under it, or pulled out."""
    x, y, yaw = edge
    gap = rng.uniform(-0.05, 0.45)
    x, y = x - gap * math.cos(yaw), y - gap * math.sin(yaw)
    return chair.centred_on(x, y, yaw + rng.normal(0, skew))


def dining(rng: Generator) -> Group:
    table = make(rng, "table")
    depth, width = table.box[3:5]
    chair = Item.of("chair", furniture.chair(rng, swivel=rng.random() < 0.25))
    seats = max(1, int(width / 0.7))
    along = (np.arange(seats) + 0.5) * width / seats - width / 2
    edges = [(x, y, yaw) for x, yaw in ((0, 0), (depth, math.pi)) for y in along]
    edges += [(depth / 2, -side * (width / 2 + 0.1), side * math.pi / 2) for side in (-1, 1)]
    taken = rng.random(len(edges)) < [*[0.75] * (2 * seats), 0.3, 0.3]
    chairs = [_drawn_up(rng, chair, edges[n], skew=0.2) for n in np.flatnonzero(taken)]
    return littered(rng, table) + chairs


def workplace(rng: Generator) -> Group:
    desk = make(rng, "desk")
    screens = [clutter.screen(rng, rng.uniform(0.35, 0.6)) for _ in range(rng.integers(3))]
    group = _on_top(rng, desk, screens + [clutter.trinket(rng) for _ in range(rng.integers(5))])
    if rng.random() < 0.3:
        group.append(make(rng, "garbagebin").moved(y=desk.box[4] / 2 + 0.27))
    if rng.random() < 0.85:
        chair = Item.of("chair", furniture.chair(rng, swivel=rng.random() < 0.7))
        edge = desk.box[3] + 0.1, rng.normal(0, 0.15), math.pi
        group.append(_drawn_up(rng, chair, edge, skew=0.6))
    return group


def sleeping(rng: Generator) -> Group:
    bed, stand = make(rng, "bed"), make(rng, "night_stand")
    group = [bed]
    for side in (-1, 1):
        if rng.random() < 0.6:
            offset = (bed.box[4] + stand.box[4]) / 2 + rng.uniform(0.02, 0.15)
            on_it = [(clutter.lamp, clutter.trinket)[rng.integers(2)](rng)][: rng.integers(3)]
            group += _on_top(rng, stand.moved(y=side * offset), on_it)
    return group


def lounge(rng: Generator) -> Group:
    sofa, table = make(rng, "sofa"), Item.of("table", furniture.table(rng, low=True))
    if rng.random() < 0.3:
        return [sofa]
    x, y = sofa.box[3] + rng.uniform(0.15, 0.45), rng.normal(0, 0.15)
    return [sofa, *littered(rng, table.moved(x, y))]


def armchair(rng: Generator) -> Group:
    return [Item.of("chair", furniture.armchair(rng))]


def storage(rng: Generator) -> Group:
    cabinet = make(rng, "cabinet")
    width, height = cabinet.box[4:6]
    if height < 0.9 and rng.random() < 0.4:
        return _on_top(rng, cabinet, [clutter.screen(rng, 0.7 * width)])
    return littered(rng, cabinet)


def kitchen(rng: Generator, widest: float = 2.6) -> Group:
    width = rng.uniform(0.4, 1) * widest
    base = Item.of("cabinet", furniture.kitchen_cabinet(rng, width))
    top = clutter.counter_top(rng, base.box[3], width).moved(z=base.box[5])
    group = [base, *littered(rng, Item.of("clutter", top), most=round(3 * width))]
    if width > 1 and rng.random() < 0.7:
        hanging = furniture.kitchen_cabinet(rng, width * rng.uniform(0.6, 1), hanging=True)
        group.append(Item.of("cabinet", hanging).moved(z=rng.uniform(1.3, 1.5)))
    if widest > 2 and rng.random() < 0.35:
        fridge, side = make(rng, "refrigerator"), rng.choice((-1, 1))
        group.append(fridge.moved(y=side * ((width + fridge.box[4]) / 2 + 0.02)))
    return group


def washing(rng: Generator) -> Group:
    return kitchen(rng, 1.4) if rng.random() < 0.5 else [Item.of("clutter", clutter.basin(rng))]
