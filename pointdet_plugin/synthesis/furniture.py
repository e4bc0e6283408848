"""The labelled objects. Each faces +x, with its back at x = 0 and its middle at y = 0."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from .solids import (
    BLOCK,
    CRATE,
    CUSHION,
    CYLINDER,
    LUMP,
    TUBE,
    Mesh,
    Paint,
    Span,
    any_paint,
    around,
    dark,
    dyed,
    join,
    pale,
    sheet,
    solid,
    veneer,
)

WALL_THICKNESS = 0.12


def _ends(span: Span, length: float) -> list[Span]:
    return [(span[0], span[0] + length), (span[1] - length, span[1])]


def _legs(x: Span, y: Span, top: float, side: float, paint: Paint) -> list[Mesh]:
    return [solid(BLOCK, a, b, (0, top), paint) for a in _ends(x, side) for b in _ends(y, side)]


def _sides(x: Span, y: Span, z: Span, thickness: float, paint: Paint) -> list[Mesh]:
    return [solid(BLOCK, x, end, z, paint) for end in _ends(y, thickness)]


def _divided(span: Span, count: int, gap: float = 0) -> list[Span]:
    step = (span[1] - span[0]) / count
    return [(span[0] + n * step + gap, span[0] + (n + 1) * step - gap) for n in range(count)]


def _case(rng: Generator, depth: float, width: float, height: float, rows: int = 1) -> Mesh:
    """A carcass on legs or a plinth, fronted by doors or rows of drawers."""
    paint, x, y = veneer(rng), (0, depth - 0.02), around(0, width)
    foot = rng.uniform(0.04, 0.15)
    parts = [solid(BLOCK, x, y, (foot, height), paint)]
    if rng.random() < 0.3:
        parts += _legs(x, y, foot, 0.04, paint)
    else:
        parts.append(solid(BLOCK, (0, depth - 0.06), y, (0, foot), paint))
    for column in _divided(y, math.ceil(width / 0.65), gap=0.015):
        for row in _divided((foot, height), rows, gap=0.015):
            parts.append(solid(BLOCK, (x[1], depth), column, row, paint))
    return join(parts)


def bed(rng: Generator) -> Mesh:
    length, width, top = rng.uniform((1.9, 0.9, 0.4), (2.25, 2.0, 0.8))
    frame, cover, y = veneer(rng), any_paint(rng), around(0, width)
    under = rng.uniform(0.02, top - 0.25)
    parts = [
        solid(CUSHION, (0, length), y, (under, top), cover),
        *_legs((0, length), y, under + 0.1, 0.07, frame),
    ]
    if rng.random() < 0.7:
        parts.append(solid(BLOCK, (0, 0.06), y, (under, top + rng.uniform(0.2, 0.8)), frame))
    if rng.random() < 0.2:
        parts.append(solid(BLOCK, (length - 0.05, length), y, (under, top + 0.15), frame))
    for side in _divided(y, 1 + (width > 1.3), gap=rng.uniform(0.04, 0.15)):
        z = top - 0.03, top + rng.uniform(0.1, 0.3)
        parts.append(solid(LUMP, (0.08, rng.uniform(0.35, 0.6)), side, z, pale(rng)))
    for _ in range(rng.integers(4)):  # rumpled covers
        x, across = around(rng.uniform(1, length - 0.5), 0.9), around(rng.uniform(-0.1, 0.1), 0.7)
        parts.append(solid(LUMP, x, across, around(top, rng.uniform(0.1, 0.3)), cover))
    return join(parts)


def table(rng: Generator, low: bool = False) -> Mesh:
    """One to sit at, or a `low` one for a sofa."""
    ranges = ((0.42, 0.42, 0.35), (0.8, 1.3, 0.6)) if low else ((0.7, 0.8, 0.7), (1.2, 2.2, 0.8))
    depth, width, height = rng.uniform(*ranges)
    is_round, under = rng.random() < 0.25, height - rng.uniform(0.03, 0.1)
    x, y, paint = (0.0, depth), around(0, depth if is_round else width), veneer(rng)
    parts = [solid(CYLINDER if is_round else BLOCK, x, y, (under, height), paint)]
    support = paint if rng.random() < 0.5 else dark(rng)
    if is_round or rng.random() < 0.15:
        for side, top in ((0.1, under), (0.6 * depth, 0.04)):
            column = around(depth / 2, side), around(0, side), (0, top)
            parts.append(solid(CYLINDER, *column, support))
        return join(parts)
    inset = rng.uniform(0, 0.1)
    x, y = (inset, depth - inset), around(0, width - 2 * inset)
    if rng.random() < 0.2:
        parts += _sides(x, y, (0, under), 0.04, support)
    else:
        parts += _legs(x, y, under, rng.uniform(0.03, 0.08), support)
    if low and rng.random() < 0.3:
        parts.append(solid(BLOCK, x, y, (0.1, 0.13), paint))
    return join(parts)


def _upholstered(rng: Generator, width: float, seats: int, corner: bool = False) -> Mesh:
    depth, seat, height, back = rng.uniform((0.7, 0.38, 0.7, 0.15), (1.0, 0.5, 1.0, 0.3))
    depth = min(depth, width + 0.1)
    paint, y, foot = any_paint(rng), around(0, width), rng.uniform(0.01, 0.15)
    arm = rng.uniform(0.08, 0.12 + width / 16) * (rng.random() < 0.85)
    parts = [
        solid(BLOCK, (0.05, depth - 0.04), y, (foot, seat - 0.12), paint),
        solid(CUSHION, (0, back), y, (foot, height - 0.05), paint),
        *_legs((0.05, depth - 0.04), y, foot, 0.06, paint),
    ]
    arm_z = foot, seat + rng.uniform(0.1, 0.25)
    parts += [solid(CUSHION, (0, depth), end, arm_z, paint) for end in _ends(y, arm) if arm]
    for place in _divided(around(0, width - 2 * arm), seats):
        parts.append(solid(CUSHION, (back, depth), place, (seat - 0.16, seat), paint))
        parts.append(solid(CUSHION, (back, back + 0.15), place, (seat, height), paint, lean=-0.12))
        if seats > 1 and rng.random() < 0.35:
            pillow = around(back + 0.25, 0.2), around(sum(place) / 2, 0.42), (seat, seat + 0.38)
            parts.append(solid(LUMP, *pillow, dyed(rng), lean=-0.12))
    if corner:
        wing, reach = _ends(y, 0.8)[rng.integers(2)], depth + rng.uniform(0.5, 1.7)
        parts.append(solid(CUSHION, (depth - 0.15, reach), wing, (foot, seat), paint))
        if rng.random() < 0.6:
            outside = _ends(y, back)[wing[0] > 0]
            parts.append(solid(CUSHION, (0, reach), outside, (foot, height), paint))
    return join(parts)


def sofa(rng: Generator) -> Mesh:
    width = rng.uniform(1.4, 3.1)
    return _upholstered(rng, width, round(width / 0.75), width > 2 and rng.random() < 0.4)


def armchair(rng: Generator) -> Mesh:
    return _upholstered(rng, rng.uniform(0.65, 0.95), seats=1)


def chair(rng: Generator, swivel: bool = False) -> Mesh:
    depth, width, seat, height = rng.uniform((0.42, 0.4, 0.42, 0.75), (0.52, 0.55, 0.52, 1.05))
    paint, frame, lean = any_paint(rng), dark(rng), rng.uniform(0.02, 0.12)
    x, y = (lean, lean + depth), around(0, width)
    pad = rng.uniform(0.06, 0.1) if swivel or rng.random() < 0.4 else 0.03
    back_x, back_z = (lean, lean + pad), (seat + rng.uniform(0, 0.2), height)
    parts = [
        solid(CUSHION, x, y, (seat - pad, seat), paint),
        solid(CUSHION, back_x, y, back_z, paint, rng.uniform(0.8, 1.05), -lean),
    ]
    if swivel:
        middle = sum(x) / 2
        spoke = solid(BLOCK, (0, 0.32), around(0, 0.05), (0, 0.09), frame)
        parts += [spoke.moved(middle, yaw=n * math.tau / 5) for n in range(5)]
        parts.append(solid(BLOCK, around(middle, 0.06), around(0, 0.06), (0, seat - pad), frame))
        parts.append(solid(BLOCK, back_x, around(0, 0.08), (seat - pad, back_z[0] + 0.1), frame))
    else:
        parts += _legs(x, y, seat - pad, rng.uniform(0.025, 0.045), paint)
        parts += _sides(back_x, y, (seat, back_z[0] + 0.05), 0.04, paint)
    if rng.random() < (0.7 if swivel else 0.25):
        outside = around(0, width + 0.1)
        parts += _sides((lean, x[1] - 0.1), outside, around(seat + 0.2, 0.04), 0.05, frame)
        parts += _sides(around(x[1] - 0.15, 0.04), outside, (seat - pad, seat + 0.2), 0.04, frame)
    return join(parts)


def cabinet(rng: Generator) -> Mesh:
    smallest, largest, rows = (
        ((0.38, 0.8, 0.55), (0.55, 1.9, 1.0), 1),  # a sideboard
        ((0.42, 0.6, 0.8), (0.6, 1.3, 1.3), 4),  # a chest of drawers
        ((0.45, 0.38, 0.95), (0.7, 0.55, 1.4), 3),  # a filing cabinet
        ((0.45, 0.9, 1.7), (0.65, 2.0, 2.2), 1),  # a wardrobe
    )[rng.integers(4)]
    depth, width, height = rng.uniform(smallest, largest)
    return _case(rng, depth, width, height, rows)


def kitchen_cabinet(rng: Generator, width: float, hanging: bool = False) -> Mesh:
    ranges = ((0.3, 0.5), (0.4, 0.9)) if hanging else ((0.55, 0.82), (0.64, 0.9))
    depth, height = rng.uniform(*ranges)
    return _case(rng, depth, width, height)


def bookshelf(rng: Generator) -> Mesh:
    depth, width, height = rng.uniform((0.25, 0.6, 0.9), (0.42, 1.8, 2.2))
    paint, x, y = veneer(rng), (0, depth), around(0, width)
    parts = [solid(BLOCK, x, y, (height - 0.03, height), paint)]
    parts += _sides(x, y, (0, height), 0.03, paint)
    if rng.random() < 0.7:
        parts.append(solid(BLOCK, (0, 0.02), y, (0, height), paint))
    fullness = rng.uniform(0.3, 0.95)
    for bottom, top in _divided((0.04, height), round(height / rng.uniform(0.3, 0.42))):
        parts.append(solid(BLOCK, x, y, (bottom - 0.03, bottom), paint))
        for books in _divided(y, round(width / 0.35), gap=0.03):
            if rng.random() < fullness:
                reach, tall = rng.uniform(0.55, 0.9, 2) * (depth, top - bottom)
                parts.append(solid(BLOCK, (0, reach), books, (bottom, bottom + tall), dyed(rng)))
    return join(parts)


def desk(rng: Generator) -> Mesh:
    depth, width, height = rng.uniform((0.55, 1.0, 0.7), (0.8, 1.9, 0.8))
    paint, x, y, under = veneer(rng), (0, depth), around(0, width), height - 0.04
    parts = [solid(BLOCK, x, y, (under, height), paint)]
    if rng.random() < 0.35:
        parts += _legs(x, y, under, 0.05, dark(rng))
    else:
        parts += _sides(x, y, (0, under), 0.03, paint)
        parts.append(solid(BLOCK, (0.03, 0.05), y, (rng.uniform(0, 0.4), under), paint))
    for end in _ends(y, 0.4):
        if rng.random() < 0.4:
            parts.append(solid(BLOCK, (0, depth - 0.03), end, (rng.uniform(0, 0.3), under), paint))
    return join(parts)


def night_stand(rng: Generator) -> Mesh:
    depth, width, height = rng.uniform((0.35, 0.38, 0.48), (0.55, 0.72, 0.78))
    if rng.random() < 0.7:
        return _case(rng, depth, width, height, rows=2)
    paint, x, y = veneer(rng), (0, depth), around(0, width)
    drawer = solid(BLOCK, x, y, (height - rng.uniform(0.12, 0.25), height), paint)
    return join([drawer, solid(BLOCK, x, y, (0.1, 0.13), paint), *_legs(x, y, height, 0.04, paint)])


def toilet(rng: Generator) -> Mesh:
    length, width, seat, height = rng.uniform((0.62, 0.36, 0.38, 0.68), (0.78, 0.42, 0.45, 0.85))
    paint, bowl, y = pale(rng), (0.2, length), around(0, width)
    tank = around(0, width + rng.uniform(0, 0.12))
    parts = [
        solid(CUSHION, (0, 0.22), tank, (seat - 0.05, height), paint),
        solid(CUSHION, (0.05, length - 0.15), around(0, 0.22), (0, seat - 0.1), paint),
    ]
    if rng.random() < 0.5:
        return join([*parts, solid(CYLINDER, bowl, y, (0.15, seat), paint, foot=0.6)])
    lid = solid(LUMP, (0.21, 0.25), y, (seat, height), paint)
    return join([*parts, lid, solid(TUBE, bowl, y, (0.15, seat), paint, foot=0.6)])


def bathtub(rng: Generator) -> Mesh:
    depth, width, height, rim = rng.uniform((0.68, 1.4, 0.38, 0.05), (0.85, 1.8, 0.6, 0.1))
    paint, x, y, z = pale(rng), (0, depth), around(0, width), (0, height)
    basin = (rim, depth - rim), around(0, width - 2 * rim), (0.08, height)
    sides = [solid(BLOCK, side, y, z, paint) for side in _ends(x, rim)]
    return join([*sides, *_sides(x, y, z, rim, paint), solid(CRATE, *basin, paint, foot=0.75)])


def refrigerator(rng: Generator) -> Mesh:
    depth, width, height = rng.uniform((0.6, 0.55, 1.4), (0.82, 0.92, 1.9))
    paint, y = pale(rng) if rng.random() < 0.8 else dark(rng), around(0, width)
    seam, handle = height * rng.uniform(0.35, 0.72), _ends(around(0, width - 0.1), 0.03)[0]
    parts = [solid(BLOCK, (0, depth - 0.1), y, (0, height), paint)]
    for z in ((0.05, seam - 0.01), (seam + 0.01, height)):
        parts.append(solid(CUSHION, (depth - 0.12, depth - 0.03), y, z, paint))
        grip = around(sum(z) / 2, 0.35)
        parts.append(solid(BLOCK, (depth - 0.03, depth), handle, grip, dark(rng)))
    return join(parts)


def garbagebin(rng: Generator) -> Mesh:
    width = rng.uniform(0.25, 0.5)
    depth, height = width * rng.uniform((0.7, 1.1), (1.0, 1.7))
    shape = (TUBE, CRATE, TUBE, CRATE, CYLINDER)[rng.integers(5)]
    spans = (0, depth), around(0, width), (0, height)
    return solid(shape, *spans, any_paint(rng), foot=rng.uniform(0.72, 0.95))


def door(rng: Generator, framed: bool = True) -> Mesh:
    """A leaf with handles. A frame reaches back through the wall."""
    width, height, recess = rng.uniform((0.75, 1.95, 0), (1.05, 2.15, 0.08))
    paint, y = veneer(rng), around(0, width)
    middle = -recess if framed else 0.07
    handle = _ends(around(0, width - 0.2), 0.1)[rng.integers(2)]
    parts = [
        solid(BLOCK, around(middle, 0.045), y, (0, height), paint),
        solid(BLOCK, around(middle, 0.14), handle, around(1.0, 0.04), dark(rng)),
    ]
    if framed:
        x, trim = (-WALL_THICKNESS, 0.03), paint if rng.random() < 0.5 else pale(rng)
        parts += _sides(x, y, (0, height), 0.07, trim)
        parts.append(solid(BLOCK, x, y, (height - 0.07, height), trim))
    return join(parts)


def picture(rng: Generator) -> Mesh:
    depth, width, height = rng.uniform((0.04, 0.45, 0.4), (0.09, 1.3, 0.9))
    red, green, blue, _ = dyed(rng)
    canvas = (0, depth + 0.002), around(0, width - 0.08), (0.04, height - 0.04)
    frame = solid(BLOCK, (0, depth), around(0, width), (0, height), any_paint(rng))
    return join([frame, solid(BLOCK, *canvas, (red, green, blue, 0.4))])


def curtain(rng: Generator) -> Mesh:
    depth, width, height, fold = rng.uniform((0.12, 0.7, 1.4, 0.07), (0.35, 3.2, 2.3, 0.2))
    y = np.linspace(*around(0, width), round(width / fold))
    x = depth * np.abs(np.arange(len(y)) % 2 - rng.uniform(0, 0.35, len(y)))
    return sheet(x, y, (0, height), pale(rng) if rng.random() < 0.4 else dyed(rng))


FURNITURE: dict[str, Callable[[Generator], Mesh]] = {
    make.__name__: make
    for make in (
        *(bed, table, sofa, chair, cabinet, bookshelf, desk, night_stand, toilet, bathtub),
        *(refrigerator, garbagebin, door, picture, curtain),
    )
}
CLASSES = tuple(FURNITURE)
