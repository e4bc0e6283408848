"""LAS and LAZ."""

import struct
from collections.abc import Sequence
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np

from .cloud import RawCloud, check_limit, check_whole
from .frames import UNITS

CHUNK = 1_000_000  # points
MAX_VLRS = 10_000
GEOTIFF_UNIT_KEYS = 3076, 4099  # horizontal, vertical
GEOTIFF_UNITS = {9001: "m", 9002: "ft", 9003: "us-ft"}
_HEADER_START = struct.Struct("<4s92xII")  # the signature, the points' offset, the count of VLRs


def _check_header(path: Path) -> None:
    """laspy would make every variable-length record that the header claims."""
    with path.open("rb") as file:
        start = file.read(_HEADER_START.size)
    if len(start) < _HEADER_START.size or not start.startswith(b"LASF"):
        raise ValueError("it has no LAS header, or the header is cut off")
    _, offset, vlr_count = _HEADER_START.unpack(start)
    if vlr_count > MAX_VLRS:
        raise ValueError(f"it has {vlr_count:,} header records, and the limit is {MAX_VLRS:,}")
    if offset > path.stat().st_size:
        raise ValueError("it is cut off")


def _unit_name(axis: Any) -> str:
    lengths = (
        name for name, metres in UNITS.items() if isclose(metres, axis.unit_conversion_factor)
    )
    return next(lengths, str(axis.unit_name))


def _declared_units(header: Any) -> str | None:
    """From the GeoTIFF keys that name units, or else from the coordinate system."""
    from pyproj.exceptions import CRSError

    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    keys = {key.id: key.value_offset for one in directories for key in one.geo_keys}
    across, up = (GEOTIFF_UNITS.get(keys.get(key, 0)) for key in GEOTIFF_UNIT_KEYS)
    try:
        system = None if across else header.parse_crs()
    except CRSError:
        system = None
    if system is not None and system.axis_info:
        if system.is_geographic:
            return "degrees"
        across, *_, last = map(_unit_name, system.axis_info * 2)
        up = up or last
    return " and ".join(dict.fromkeys(filter(None, (across, up)))) or None


def read_las(path: Path, _: Sequence[str] | None) -> RawCloud:
    import laspy

    _check_header(path)
    with laspy.open(path, read_evlrs=False) as reader:
        header, count, held = reader.header, reader.header.point_count, 0
        check_limit(count)
        if not header.are_points_compressed:
            room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
            check_whole(min(room, count), count)
        colored = "red" in header.point_format.dimension_names
        xyz, rgb = np.empty((count, 3)), np.empty((count, 3), np.uint16)
        for chunk in reader.chunk_iterator(CHUNK):
            rows, held = slice(held, held + len(chunk)), held + len(chunk)
            xyz[rows] = np.column_stack([chunk.x, chunk.y, chunk.z])
            xyz[rows][np.flatnonzero(chunk.withheld)] = np.nan  # the format's word for deleted
            if colored:
                rgb[rows] = np.column_stack([chunk.red, chunk.green, chunk.blue])
    check_whole(held, count)
    units = _declared_units(header)
    if units == "degrees" and np.abs([header.mins[:2], header.maxs[:2]]).max() > 360:
        units = None  # a writer's default, which the points contradict
    return RawCloud(xyz, rgb if colored else None, units)
