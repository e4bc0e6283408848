"""Finds the coordinates and the colour among a table's columns."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from .cloud import RawCloud
from .colors import ROWS_JUDGED, could_be_color

_PREFIX = r"(?:points?|pos(?:ition)?|coords?|cartesian|diffuse|colou?r|scalar)?"
_SPELLINGS = {
    "x": "x|points0|e|east|easting",
    "y": "y|points1|n|north|northing",
    "z": "z|points2|h|height|elev|elevation",
    "r": "r|rf|red|rgb0",
    "g": "g|gf|green|rgb1",
    "b": "b|bf|blue|rgb2",
}
_UNIT_SPELLINGS = {
    "m": "m|met(er|re)s?",
    "cm": "cm|centimet(er|re)s?",
    "mm": "mm|millimet(er|re)s?",
    "ft": "i?ft|feet|foot",
    "us-ft": "us(survey)?(ft|feet|foot)|ftus",
    "in": "in|inch(es)?",
    "degrees": "°|deg(rees?)?",
}
_PATTERNS = {
    role: [f"{_PREFIX}{name}(?:m|cm|mm|ft|coord|coordinate)?" for name in names.split("|")]
    for role, names in _SPELLINGS.items()
}


def find_columns(names: Iterable[str], patterns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Each named role's position, whatever the case, punctuation and unit in brackets.

    A role's earlier patterns win over its later ones.
    """
    bare = [re.sub(r"[\[(].*|[^a-z0-9]", "", name.lower()) for name in names]
    found: dict[str, int] = {}
    for role in patterns:
        for pattern in patterns[role]:
            for position, name in enumerate(bare):
                if re.fullmatch(pattern, name):
                    found.setdefault(role, position)
    return found


def roles(names: Iterable[str]) -> dict[str, int]:
    """The positions of those of x, y, z, r, g and b that are named, as in `//X [m]` or `Red`."""
    return find_columns(names, _PATTERNS)


def _unit(name: str) -> str | None:
    """As in `X [ft]`, `x (metres)` or `x_mm`."""
    match = re.search(r"[\[(]([^\])]*)|(?:[ _-]|^[xyz])(m|cm|mm|ft)$", name.strip().lower())
    word = re.sub(r"[^a-z°]", "", match[1] or match[2] or "") if match else ""
    return next(
        (unit for unit, forms in _UNIT_SPELLINGS.items() if re.fullmatch(forms, word)), None
    )


def from_named(names: Sequence[str], columns: Sequence[np.ndarray]) -> RawCloud:
    if len(names) != len(columns):
        raise ValueError(f"it has {len(columns)} columns, but {len(names)} names for them")
    found = roles(names)
    if not found.keys() >= set("xyz"):
        raise ValueError(f"x, y and z are not all among its columns: {', '.join(names)}")
    xyz = np.stack([columns[found[axis]] for axis in "xyz"], axis=1, dtype=np.float64)
    colored = found.keys() >= set("rgb")
    rgb = np.stack([columns[found[channel]] for channel in "rgb"], axis=1) if colored else None
    units = dict.fromkeys(filter(None, (_unit(names[found[axis]]) for axis in "xyz")))
    return RawCloud(xyz, rgb, " and ".join(units) or None)


def from_fields(fields: Mapping[str, np.ndarray] | np.ndarray) -> RawCloud:
    """From a mapping or a structured array."""
    names = list(fields if isinstance(fields, Mapping) else fields.dtype.names or ())
    return from_named(names, [fields[name].reshape(-1) for name in names])


def _channels_agree(values: np.ndarray) -> bool:
    """An intensity, a label or an alpha beside two colour channels spreads unlike them."""
    spreads = np.nanstd(values.astype(np.float64), axis=0)
    return bool(spreads.max() <= 4 * spreads.min())


def from_unnamed(columns: Sequence[np.ndarray]) -> RawCloud:
    """x, y and z come first. Colour is the one run of three further columns that looks like it."""
    if len(columns) < 3:
        raise ValueError(f"it has {len(columns)} columns, and a point needs 3")
    step = len(columns[0]) // ROWS_JUDGED + 1
    judged = np.stack([column[::step] for column in columns], axis=1)
    starts = [n for n in range(3, len(columns) - 2) if could_be_color(judged[:, n : n + 3])]
    if len(columns) > 6:
        starts = [n for n in starts if _channels_agree(judged[:, n : n + 3])]
    names = ["x", "y", "z", *"_" * (len(columns) - 3)]
    if len(starts) == 1:
        names[starts[0] : starts[0] + 3] = "rgb"
    elif starts:
        warnings.warn(
            f"Colour is left out, because it could start at column {starts[0] + 1} or "
            f"{starts[1] + 1}. Name the columns, as in --columns x,y,z,r,g,b,_",
            stacklevel=2,
        )
    return from_named(names, columns)
