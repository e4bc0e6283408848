"""Reads a point cloud of any format."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from .arrays import from_array, is_depth_image, read_bin, read_npy, read_npz
from .cloud import PointCloud, RawCloud
from .depth import Intrinsics, from_depth, read_depth
from .e57 import read_e57
from .files import errors_with_path
from .frames import UNITS, parse_units
from .las import read_las
from .meshes import MESH_SUFFIXES, read_mesh
from .pcd import read_pcd
from .ply import read_ply
from .text import read_text

READERS = {
    ".ply": read_ply,
    ".pcd": read_pcd,
    ".las": read_las,
    ".laz": read_las,
    ".e57": read_e57,
    **dict.fromkeys(MESH_SUFFIXES, read_mesh),
    ".npy": read_npy,
    ".npz": read_npz,
    ".bin": read_bin,
    **dict.fromkeys(
        (".xyz", ".xyzn", ".xyzrgb", ".txt", ".csv", ".tsv", ".asc", ".pts"), read_text
    ),
}
SUFFIXES = tuple(READERS)

Source = str | PathLike[str] | np.ndarray


def _in_units(raw: RawCloud, units: str | float | None) -> RawCloud:
    if units is None and raw.units not in (None, *UNITS):
        raise ValueError(
            f"it declares its coordinates in {raw.units}, and not in one unit of length: project "
            "it to metres or, if that is untrue, give --units"
        )
    return raw._replace(units=units or raw.units)


def read_points(
    source: Source,
    columns: str | Sequence[str] | None = None,
    intrinsics: Intrinsics | None = None,
    units: str | float | None = None,
) -> PointCloud:
    """Read a file by its suffix, or take an array. A bad file raises a ValueError with its name.

    Args:
        columns: Names for the values of a row, as in "x,y,z,_,r,g,b", for text, NumPy and .bin.
        intrinsics: The camera of a depth image: fx, fy, cx and cy in pixels, or its 3 x 3 matrix.
        units: Those of the values, whatever the file declares. Only depths are converted.
    """
    units = None if units is None else parse_units(units)
    names = re.split(r"[\s,]+", columns.strip()) if isinstance(columns, str) else columns
    if not isinstance(source, str | PathLike):
        try:
            array = np.asarray(source)
            if is_depth_image(array) and not names:
                return PointCloud.clean(from_depth(array, intrinsics, units))
            return PointCloud.clean(_in_units(from_array(array, names), units))
        except ValueError as error:
            raise ValueError(f"the array cannot be used: {error}") from error

    path = Path(source)
    with errors_with_path(path):
        if path.stat().st_size == 0:
            raise ValueError("it is empty, and holds no points")
        if (depths := read_depth(path, has_columns=bool(names))) is not None:
            return PointCloud.clean(from_depth(depths, intrinsics, units))
        if path.suffix.lower() not in READERS:
            raise ValueError(f"its suffix is none of {' '.join(SUFFIXES)} .png")
        return PointCloud.clean(_in_units(READERS[path.suffix.lower()](path, names), units))


def may_declare_frame(path: Path) -> bool:
    """Whether a file of its kind can state its units or its up axis."""
    return READERS.get(path.suffix.lower()) not in (read_ply, read_pcd, read_e57, read_bin)
