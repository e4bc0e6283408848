"""PLY, as text or binary."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from .cloud import RawCloud, check_limit
from .records import bytes_left, check_fields, from_records, read_records

MAX_HEADER = 1 << 18  # bytes
MAX_PARSED_ROWS = 10_000_000  # plyfile reads rows with lists one at a time
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(ply[ \t]*(\r\n|\n|\r).*?\2end_header)[ \t]*\2", re.DOTALL)


def _read_header(file: IO[bytes]) -> bytes:
    """Without its comments, which may be in any encoding. The file is left at the first row."""
    match = _HEADER.match(file.read(MAX_HEADER))
    if match is None:
        raise ValueError("it has no PLY header, or the header is cut off")
    file.seek(match.end())
    lines = [line.strip() for line in match[1].splitlines()]
    kept = [line for line in lines if line and not line.startswith((b"comment", b"obj_info"))]
    check_fields(len(kept))
    return b"\n".join([*kept, b""])


def read_ply(path: Path, _: Sequence[str] | None) -> RawCloud:
    from plyfile import PlyData, PlyListProperty

    with path.open("rb") as file:
        text = _read_header(file)
        header = PlyData._parse_header(io.BytesIO(text))  # PlyData.read would parse the faces too
        if "vertex" not in header:
            raise ValueError("it holds no points: it has no vertex element")
        vertex = header["vertex"]
        before = header.elements[: header.elements.index(vertex)]
        has_lists = any(isinstance(field, PlyListProperty) for field in vertex.properties)
        if not has_lists and not any(element.count for element in before):
            records = read_records(file, vertex.dtype(header.byte_order), vertex.count, header.text)
            return from_records(records, header.text)

        check_limit(vertex.count)
        parsed = sum(element.count for element in before) + vertex.count * has_lists
        if parsed > MAX_PARSED_ROWS:
            raise ValueError(
                f"it has {parsed:,} faces or other lists before or among its points, and the limit "
                f"is {MAX_PARSED_ROWS:,}: save its vertices alone"
            )
        if max(parsed, vertex.count) > bytes_left(file):
            raise ValueError("it is cut off")
        header.elements = [*before, vertex]
        shortened = io.BytesIO(f"{header.header}\n".encode() + file.read())
        return from_records(PlyData.read(shortened)["vertex"].data, as_text=False)
