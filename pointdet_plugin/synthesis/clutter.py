"""The objects that get no box. They lie as the labelled ones do."""

import numpy as np
from numpy.random import Generator

from .furniture import WALL_THICKNESS
from .solids import (
    BLOCK,
    CRATE,
    CUSHION,
    CYLINDER,
    LUMP,
    TUBE,
    Mesh,
    any_paint,
    around,
    dark,
    dyed,
    join,
    pale,
    solid,
    veneer,
)


def _centred(shape: np.ndarray, sizes: tuple[float, ...], bottom: float, rng: Generator) -> Mesh:
    depth, width, height = sizes
    z = bottom, bottom + height
    return solid(shape, around(0, depth), around(0, width), z, any_paint(rng))


def trinket(rng: Generator) -> Mesh:
    """Books, bottles or clothes, centred on the origin."""
    shape = (BLOCK, BLOCK, CYLINDER, LUMP)[rng.integers(4)]
    return _centred(shape, tuple(rng.uniform((0.08, 0.08, 0.02), (0.3, 0.35, 0.28))), 0, rng)


def lamp(rng: Generator, height: float = 0.5) -> Mesh:
    shade = rng.uniform(0.18, 0.35)
    stem = _centred(BLOCK, (0.04, 0.04, height), 0, rng)
    return join([stem, _centred(TUBE, (shade, shade, 0.22), height - 0.2, rng)])


def screen(rng: Generator, width: float) -> Mesh:
    paint, y = dark(rng), around(0, width)
    panel = solid(BLOCK, around(0, 0.05), y, (0.1, 0.1 + 0.6 * width), paint)
    return join([panel, solid(BLOCK, around(0, 0.18), around(0, 0.2), (0, 0.1), paint)])


def heap(rng: Generator) -> Mesh:
    """Stands for all that has no name here: a bicycle, a guitar, a drying rack, a pile of coats."""
    reach = rng.uniform((0.15, 0.3, 0.3), (0.5, 1.3, 1.2))
    parts: list[Mesh] = []
    for _ in range(rng.integers(3, 8)):
        shape = (BLOCK, CYLINDER, LUMP)[rng.integers(3)]
        sizes = reach * rng.uniform(0.2, 0.8, 3) ** 2 + 0.03
        x, y, z = (reach - sizes) * rng.uniform((-0.5, -0.5, 0), (0.5, 0.5, 1))
        parts.append(_centred(shape, tuple(sizes), z * bool(parts), rng).moved(x, y))
    return join(parts)


def floor_clutter(rng: Generator) -> Mesh:
    kind = rng.integers(8)
    if kind > 5:
        return heap(rng)
    if kind == 0:
        return lamp(rng, rng.uniform(1.3, 1.8))
    if kind == 1:  # a plant
        leaves = _centred(LUMP, tuple(rng.uniform(0.3, 0.8, 3)), rng.uniform(0.3, 0.6), rng)
        return join([_centred(CYLINDER, (0.25, 0.25, 0.3), 0, rng), leaves])
    if kind == 2:  # a stool
        height = rng.uniform(0.4, 0.75)
        stem = _centred(BLOCK, (0.06, 0.06, height), 0, rng)
        return join([stem, _centred(CYLINDER, (0.35, 0.35, 0.06), height, rng)])
    shape = (BLOCK, CUSHION, LUMP)[kind - 3]  # a carton, a case or a bag
    return _centred(shape, tuple(rng.uniform((0.15, 0.25, 0.1), (0.5, 0.65, 0.5))), 0, rng)


def wall_clutter(rng: Generator) -> tuple[Mesh, float]:
    """A radiator, a shelf or hanging clothes, and how high it hangs."""
    shape, smallest, largest = (
        (BLOCK, (0.08, 0.6, 0.4, 0.1), (0.2, 1.4, 0.7, 0.2)),
        (BLOCK, (0.15, 0.5, 0.03, 1.1), (0.3, 1.2, 0.05, 1.8)),
        (LUMP, (0.08, 0.3, 0.5, 0.6), (0.25, 0.6, 1.0, 1.0)),
    )[rng.integers(3)]
    depth, width, height, above = rng.uniform(smallest, largest)
    return solid(shape, (0, depth), around(0, width), (0, height), any_paint(rng)), above


def window(rng: Generator) -> Mesh:
    """A frame through the wall. Glass returns no points, but a blind does."""
    width, height = rng.uniform((0.6, 0.8), (2.0, 1.3))
    x, y, paint = (-WALL_THICKNESS, 0.02), around(0, width), pale(rng)
    parts = [solid(BLOCK, x, around(at, 0.06), (0, height), paint) for at in (y[0], 0, y[1])]
    parts += [solid(BLOCK, x, y, z, paint) for z in ((0, 0.05), (height - 0.05, height))]
    if rng.random() < 0.6:
        parts.append(solid(BLOCK, (-0.06, -0.05), y, (rng.uniform(0, 0.6), height), paint))
    return join(parts)


def counter_top(rng: Generator, depth: float, width: float) -> Mesh:
    return solid(BLOCK, (0, depth + 0.02), around(0, width), (0, 0.04), veneer(rng))


def basin(rng: Generator) -> Mesh:
    depth, width, paint = rng.uniform(0.4, 0.5), rng.uniform(0.45, 0.65), pale(rng)
    column = solid(CYLINDER, (0.05, 0.25), around(0, 0.2), (0, 0.7), paint)
    return join([column, solid(CRATE, (0, depth), around(0, width), (0.7, 0.86), paint, foot=0.7)])


def rug(rng: Generator) -> Mesh:
    depth, width = rng.uniform(0.6, 2.2, 2)
    return solid(BLOCK, around(0, depth), around(0, width), (0, 0.012), dyed(rng))
