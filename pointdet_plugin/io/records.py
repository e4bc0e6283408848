"""The rows that follow a PLY or a PCD header."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from .cloud import RawCloud, check_limit, check_whole
from .columns import from_fields

MAX_FIELDS = 4096  # of a point; PCL's largest descriptor has 1,980
SPLAT_FIELDS = {"f_dc_0", "f_dc_1", "f_dc_2", "opacity"}
MIN_OPACITY = 0.1  # fainter splats are haze, and lie on no surface


def check_fields(count: int) -> None:
    if count > MAX_FIELDS:
        raise ValueError(f"its points have {count:,} values each, and the limit is {MAX_FIELDS:,}")


def bytes_left(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def _joined_lines(lines: Iterable[bytes], width: int) -> Iterator[bytes]:
    """One line for each record, where a record runs over several."""
    values: list[bytes] = []
    for line in lines:
        values += line.split()
        if len(values) >= width:
            yield b" ".join(values)
            values = []


def _text_records(file: IO[bytes], names: tuple[str, ...], count: int) -> np.ndarray:
    doubles, start = np.dtype([(name, np.float64) for name in names]), file.tell()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about blank lines, and about no lines
        try:
            return np.loadtxt(file, doubles, max_rows=count, ndmin=1)
        except ValueError:
            file.seek(start)
            return np.loadtxt(_joined_lines(file, len(names)), doubles, max_rows=count, ndmin=1)


def read_records(file: IO[bytes], dtype: np.dtype, count: int, as_text: bool) -> np.ndarray:
    """NumPy reads them far faster than plyfile does."""
    check_limit(count)
    names = dtype.names or ()
    # NumPy reserves memory for as many as it is asked for.
    room = min(count, bytes_left(file) // (len(names) if as_text else dtype.itemsize))
    records = _text_records(file, names, room) if as_text else np.fromfile(file, dtype, room)
    check_whole(len(records), count)
    return records


def _from_splats(records: np.ndarray, xyz: np.ndarray) -> RawCloud:
    """A Gaussian splat stores its opacity as a logit, and its colour as spherical harmonics."""
    harmonics = np.column_stack([records[f"f_dc_{channel}"] for channel in range(3)])
    xyz[~(records["opacity"] >= math.log(MIN_OPACITY / (1 - MIN_OPACITY)))] = np.nan
    return RawCloud(xyz, (0.5 + harmonics / (2 * math.sqrt(math.pi))).clip(0, 1))


def from_records(records: np.ndarray, as_text: bool) -> RawCloud:
    """PCL packs a colour into four bytes, and often calls them a float."""
    cloud = from_fields(records)
    if set(records.dtype.names or ()) >= SPLAT_FIELDS:
        return _from_splats(records, cloud.xyz)
    name = next((name for name in ("rgb", "rgba") if name in (records.dtype.names or ())), None)
    if name is None:
        return cloud
    packed = records[name]
    if as_text:
        is_integer = (packed % 1 == 0) & (np.abs(packed) < 2**32)
        as_float = packed.astype("<f4").view("<u4")
        packed = np.where(is_integer, packed, as_float).astype(np.int64).astype("<u4")
    packed = np.ascontiguousarray(packed, packed.dtype.newbyteorder("<"))
    return cloud._replace(rgb=packed.view(np.uint8).reshape(-1, 4)[:, 2::-1])
