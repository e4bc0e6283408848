"""NumPy arrays, in memory or as NPY, NPZ and MMDetection3D's .bin."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .cloud import RawCloud, check_limit
from .colors import could_be_color
from .columns import from_fields, from_named, from_unnamed, roles

POINT_KEYS = ("xyz", "points", "pc", "coord", "coords", "vertices")
COLOR_KEYS = ("rgb", "color", "colors", "colour", "colours")
MAX_WIDTH = 32  # an array with a longer last axis may not be rows of points
BIN_ROWS_JUDGED = 2520  # divisible by each of the widths
OTHER_BIN_WIDTHS = (3, 4, 5, 7, 8, 9, 10)


def is_depth_image(array: np.ndarray) -> bool:
    """One number a pixel, in a shape too square to be rows of points."""
    shape = array.shape[:-1] if array.shape[2:] == (1,) else array.shape
    is_square = len(shape) == 2 and max(shape) <= 8 * min(shape)
    return array.dtype.kind in "fiu" and is_square and min(shape) > MAX_WIDTH


def from_array(array: np.ndarray, names: Sequence[str] | None) -> RawCloud:
    """Rows of values, an image of them, or a structured array."""
    if array.dtype.names:
        check_limit(array.size)
        return from_fields(array)
    if array.dtype.kind not in "fiu" or array.ndim not in (2, 3):
        raise ValueError(f"it is a {array.shape} array of {array.dtype}, not rows of numbers")
    if array.shape[-1] > max(MAX_WIDTH, array.shape[0]):
        raise ValueError(f"its shape is {array.shape}: transpose it, so that a row is a point")
    check_limit(math.prod(array.shape[:-1]))
    columns = list(array.reshape(math.prod(array.shape[:-1]), array.shape[-1]).T)
    return from_named(names, columns) if names else from_unnamed(columns)


def read_npy(path: Path, names: Sequence[str] | None) -> RawCloud:
    return from_array(np.lib.format.open_memmap(path, mode="r"), names)


def unpack(archive: Any, key: str) -> np.ndarray:
    """An NPZ archive's array, if it is within the limit. A small file can unpack to gigabytes."""
    with archive.zip.open(f"{key}.npy") as member:
        is_first_version = np.lib.format.read_magic(member) == (1, 0)
        formats = np.lib.format
        read = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
        shape = read(member)[0]
    is_rows = len(shape) > 1 and shape[-1] <= MAX_WIDTH
    check_limit(math.prod(shape) // (max(1, shape[-1]) if is_rows else 1))
    return archive[key]


def read_npz(path: Path, names: Sequence[str] | None) -> RawCloud:
    with np.load(path) as archive:
        if (found := roles(archive.files)).keys() >= set("xyz"):
            return from_fields(
                {role: unpack(archive, archive.files[n]) for role, n in found.items()}
            )
        keys = [key for key in POINT_KEYS if key in archive.files] or archive.files
        if len(keys) != 1:
            raise ValueError(f"of its arrays {archive.files}, exactly one must be in {POINT_KEYS}")
        cloud = from_array(unpack(archive, keys[0]), names)
        for key in COLOR_KEYS:
            if key in archive.files:
                cloud = cloud._replace(rgb=unpack(archive, key).reshape(len(cloud.xyz), -1)[:, :3])
        return cloud


def _spread(ranks: np.ndarray, width: int) -> float:
    """The variance within columns, which is least at the rows' true width and its multiples."""
    return float(ranks[: len(ranks) // width * width].reshape(-1, width).var(axis=0).mean())


def _is_xyz_and_color(rows: np.ndarray) -> bool:
    """Whether (N, 6) values are that, and not rows of another width cut into sixes."""
    start = rows[:BIN_ROWS_JUDGED]
    judged = start if start[:, 3:].any() else rows[:: len(rows) // BIN_ROWS_JUDGED + 1]
    if not judged[:, 3:].any():
        return True
    if not could_be_color(judged[:, 3:]):
        return False
    values = np.nan_to_num(judged)
    if (values[:, :3] % 1).any() and not (values[:, 3:] % 1).any():
        return True
    ranks = np.searchsorted(np.sort(values, axis=None), values.ravel())
    widths = [width for width in OTHER_BIN_WIDTHS if rows.size % width == 0 and width < len(ranks)]
    return all(_spread(ranks, width) > 1.02 * _spread(ranks, 6) for width in widths)


def read_bin(path: Path, names: Sequence[str] | None) -> RawCloud:
    """The file does not say how wide its rows are. Indoor data sets write xyz and colour."""
    width = len(names or "xyzrgb")
    count, left_over = divmod(path.stat().st_size, 4 * width)
    check_limit(count)
    advice = "For other rows, name their values, as in --columns x,y,z,_"
    if left_over:
        raise ValueError(f"it is cut off, or is not rows of {width} float32 values. {advice}")
    rows = np.fromfile(path, np.float32).reshape(count, width)
    if not names and not _is_xyz_and_color(rows):
        raise ValueError(f"its values do not look like rows of xyz and colour. {advice}")
    return from_named(names or list("xyzrgb"), list(rows.T))
