"""NumPy arrays, in memory or as NPY, NPZ and MMDetection3D's .bin."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .cloud import RawCloud, check_limit
from .columns import could_be_color, from_fields, from_named, from_unnamed, roles

POINT_KEYS = ("xyz", "points", "pc", "coord", "coords", "vertices")
COLOR_KEYS = ("rgb", "color", "colors", "colour", "colours")


def from_array(array: np.ndarray, names: Sequence[str] | None) -> RawCloud:
    """Rows of values, an image of them, or a structured array."""
    if array.dtype.names:
        check_limit(array.size)
        return from_fields(array)
    if array.dtype.kind not in "fiu" or array.ndim not in (2, 3):
        raise ValueError(f"it is a {array.shape} array of {array.dtype}, not rows of numbers")
    if array.shape[-1] > max(32, array.shape[0]):
        raise ValueError(f"its shape is {array.shape}: transpose it, so that a row is a point")
    check_limit(math.prod(array.shape[:-1]))
    columns = list(array.reshape(math.prod(array.shape[:-1]), array.shape[-1]).T)
    return from_named(names, columns) if names else from_unnamed(columns)


def read_npy(path: Path, names: Sequence[str] | None) -> RawCloud:
    return from_array(np.lib.format.open_memmap(path, mode="r"), names)


def read_npz(path: Path, names: Sequence[str] | None) -> RawCloud:
    with np.load(path) as archive:
        for key in archive.files:
            with archive.zip.open(f"{key}.npy") as member:
                if np.lib.format.read_magic(member) == (1, 0):
                    check_limit(max(np.lib.format.read_array_header_1_0(member)[0], default=0))
        if roles(archive.files).keys() >= set("xyz"):
            return from_fields(archive)
        keys = [key for key in POINT_KEYS if key in archive] or archive.files
        if len(keys) != 1:
            raise ValueError(f"of its arrays {archive.files}, exactly one must be in {POINT_KEYS}")
        xyz, rgb = from_array(archive[keys[0]], names)
        for key in COLOR_KEYS:
            if key in archive:
                rgb = archive[key].reshape(len(xyz), -1)[:, :3]
        return xyz, rgb


def read_bin(path: Path, names: Sequence[str] | None) -> RawCloud:
    """The file does not say how wide its rows are. Indoor data sets write xyz and colour."""
    width = len(names or "xyzrgb")
    count, left_over = divmod(path.stat().st_size, 4 * width)
    check_limit(count)
    advice = "For other rows, name their values, as in --columns x,y,z,_"
    if left_over:
        raise ValueError(f"it is cut off, or is not rows of {width} float32 values. {advice}")
    rows = np.fromfile(path, np.float32).reshape(count, width)
    if not names and rows[:, 3:].any() and not could_be_color(rows[:10_000, 3:]):
        raise ValueError(f"its rows are not xyz and colour. {advice}")
    return from_named(names or list("xyzrgb"), list(rows.T))
