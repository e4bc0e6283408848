"""Reads a point cloud of any format."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from .arrays import from_array, read_bin, read_npy, read_npz
from .cloud import PointCloud
from .e57 import read_e57
from .files import errors_with_path
from .las import read_las
from .pcd import read_pcd
from .ply import read_ply
from .text import read_text

READERS = {
    ".ply": read_ply,
    ".pcd": read_pcd,
    ".las": read_las,
    ".laz": read_las,
    ".e57": read_e57,
    ".npy": read_npy,
    ".npz": read_npz,
    ".bin": read_bin,
    **dict.fromkeys(
        (".xyz", ".xyzn", ".xyzrgb", ".txt", ".csv", ".tsv", ".asc", ".pts"), read_text
    ),
}
SUFFIXES = tuple(READERS)

Source = str | PathLike[str] | np.ndarray


def read_points(source: Source, columns: str | Sequence[str] | None = None) -> PointCloud:
    """Read a file by its suffix, or take an array. A bad file raises a ValueError with its name.

    Args:
        columns: Names for the values of a row, as in "x,y,z,_,r,g,b", for text, NumPy and .bin.
    """
    names = re.split(r"[\s,]+", columns.strip()) if isinstance(columns, str) else columns
    if not isinstance(source, str | PathLike):
        try:
            return PointCloud.clean(*from_array(np.asarray(source), names))
        except ValueError as error:
            raise ValueError(f"the array cannot be used: {error}") from error

    path = Path(source)
    with errors_with_path(path):
        if path.stat().st_size == 0:
            raise ValueError("it is empty, and holds no points")
        if path.suffix.lower() not in READERS:
            raise ValueError(f"its suffix is none of {' '.join(SUFFIXES)}")
        return PointCloud.clean(*READERS[path.suffix.lower()](path, names))
