"""Each class of furniture as a few cuboids."""

from typing import NamedTuple

# A part is (x0, x1, y0, y1, z0, z1) in fractions of the object's box. Objects face +x.
Part = tuple[float, float, float, float, float, float]


class Furniture(NamedTuple):
    smallest: tuple[float, float, float]  # metres
    largest: tuple[float, float, float]
    parts: list[Part]


def _legs(thickness: float, top: float) -> list[Part]:
    starts = (0, 1 - thickness)
    return [(x, x + thickness, y, y + thickness, 0, top) for x in starts for y in starts]


def _sides(thickness: float, top: float) -> list[Part]:
    return [(0, 1, y, y + thickness, 0, top) for y in (0, 1 - thickness)]


def _back(thickness: float, bottom: float = 0) -> Part:
    return (0, thickness, 0, 1, bottom, 1)


def _slab(bottom: float, top: float) -> Part:
    return (0, 1, 0, 1, bottom, top)


FURNITURE = {
    "bed": Furniture((1.9, 1.0, 0.8), (2.2, 1.8, 1.1), [_slab(0.1, 0.55), _back(0.04)]),
    "table": Furniture((0.7, 1.0, 0.7), (1.0, 1.8, 0.8), [_slab(0.93, 1), *_legs(0.06, 0.93)]),
    "sofa": Furniture(
        (0.8, 1.5, 0.75), (1.0, 2.3, 0.95), [_slab(0, 0.5), _back(0.25), *_sides(0.1, 0.7)]
    ),
    "chair": Furniture(
        (0.45, 0.45, 0.8), (0.6, 0.6, 1.0), [_slab(0.45, 0.52), _back(0.1, 0.5), *_legs(0.1, 0.45)]
    ),
    "cabinet": Furniture((0.45, 0.6, 0.8), (0.65, 1.4, 1.4), [_slab(0, 1)]),
    "bookshelf": Furniture(
        (0.3, 0.8, 1.6),
        (0.4, 1.4, 2.1),
        [_back(0.06), *_sides(0.03, 1), *(_slab(z - 0.015, z) for z in (0.25, 0.5, 0.75, 1))],
    ),
}
CLASSES = tuple(FURNITURE)
