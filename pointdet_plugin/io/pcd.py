"""PCL's PCD, as text, binary or compressed."""

import io
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import IO

import numpy as np

from .cloud import RawCloud, check_limit, check_whole
from .records import bytes_left, check_fields, from_records, read_records

MAX_LZF_RATIO = 88  # three bytes stand for at most 264


def _read_header(file: IO[bytes]) -> list[str]:
    """Its lines, without the fields of `COUNT 0`, which take no room in a row."""
    entries: dict[str, list[str]] = {}
    for _ in range(100):
        if words := file.readline(10_000).decode("utf-8-sig", "replace").split():
            entries[words[0].upper()] = words[1:]
        if "DATA" in entries:
            break
    if not entries.keys() >= {"FIELDS", "SIZE", "TYPE", "DATA"}:
        raise ValueError("it has no PCD header, or the header is cut off")
    counts = [int(count) for count in entries.setdefault("COUNT", ["1"] * len(entries["FIELDS"]))]
    check_fields(sum(map(abs, counts)))
    for key in ("FIELDS", "SIZE", "TYPE", "COUNT"):
        if len(entries[key]) != len(counts):
            raise ValueError(f"its header has {len(entries[key])} {key} for {len(counts)} COUNT")
        entries[key] = list(compress(entries[key], counts))
    entries.pop("VERSION", None)  # pypcd4 takes only 0.7, and earlier rows are the same
    return [" ".join([key, *words]) for key, words in entries.items()]


def read_pcd(path: Path, _: Sequence[str] | None) -> RawCloud:
    import pypcd4

    with path.open("rb") as file:
        header = pypcd4.MetaData.parse_header(_read_header(file))
        dtype, as_text = header.build_dtype(), header.data == pypcd4.Encoding.ASCII
        if as_text or header.data == pypcd4.Encoding.BINARY or header.points == 0:
            return from_records(read_records(file, dtype, header.points, as_text), as_text)
        check_limit(header.points)
        sizes = np.fromfile(file, "<u4", 2)  # packed, then unpacked
        if len(sizes) < 2 or sizes[0] > bytes_left(file) or sizes[1] / MAX_LZF_RATIO > sizes[0]:
            raise ValueError("it is cut off")
        check_whole(int(sizes[1]) // dtype.itemsize, header.points)
        whole = b"".join([header.compose_header().encode(), sizes.tobytes(), file.read(sizes[0])])
    cloud = pypcd4.PointCloud.from_fileobj(io.BufferedReader(io.BytesIO(whole)))
    return from_records(cloud.pc_data, as_text=False)
