"""LAS and LAZ."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .cloud import RawCloud, check_limit, check_whole

CHUNK = 1_000_000  # points
MAX_VLRS = 10_000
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
    return xyz, rgb if colored else None
