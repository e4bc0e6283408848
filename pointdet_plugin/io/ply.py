"""PLY, as text or binary."""

import io
import re
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import IO, Any

import numpy as np

from .cloud import RawCloud, check_limit
from .colors import as_bytes
from .meshes import sample_surface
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


def _parse(header: Any, elements: Sequence[Any], file: IO[bytes]) -> Any:
    """The next elements of the file, by plyfile."""
    from plyfile import PlyData

    shortened = copy(header)
    shortened.elements = elements
    return PlyData.read(io.BytesIO(f"{shortened.header}\n".encode() + file.read()))


def _plain_triangles(file: IO[bytes], header: Any, face: Any) -> np.ndarray | None:
    """(F, 3), read at NumPy's speed, if the faces are that and nothing else."""
    if len(face.properties) != 1:
        return None
    start = file.tell()
    if header.text:
        rows = np.loadtxt(file, np.int64, usecols=range(4), max_rows=face.count, ndmin=2)
        sizes, corners = rows[:, 0], rows[:, 1:]
    else:
        size_type, index_type = face.properties[0].list_dtype(header.byte_order)
        layout = np.dtype([("size", size_type), ("corners", index_type, 3)])
        rows = np.fromfile(file, layout, min(face.count, bytes_left(file) // layout.itemsize))
        sizes, corners = rows["size"], rows["corners"]
    file.seek(start)
    return corners if len(sizes) == face.count and (sizes == 3).all() else None


def _triangles(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Each polygon as a fan, and those triangles' colours."""
    names = faces.dtype.names or ()
    polygons = faces[next(name for name in names if name.startswith("vertex_ind"))]
    fans = [
        (number, corners[0], *corners[turn : turn + 2])
        for number, corners in enumerate(polygons)
        for turn in range(1, len(corners) - 1)
    ]
    owners, triangles = np.split(np.array(fans, np.int64).reshape(-1, 4), [1], axis=1)
    if not {"red", "green", "blue"} <= set(names):
        return triangles, None
    colors = np.column_stack([faces[name] for name in ("red", "green", "blue")])
    return triangles, as_bytes(colors[owners[:, 0]])


def _with_surface(cloud: RawCloud, triangles: np.ndarray, colors: np.ndarray | None) -> RawCloud:
    from trimesh import Trimesh

    corner_colors = None if cloud.rgb is None else as_bytes(cloud.rgb)
    colors = colors if corner_colors is None else None
    mesh = Trimesh(
        cloud.xyz, triangles, face_colors=colors, vertex_colors=corner_colors, process=False
    )
    return cloud._replace(surface=sample_surface([mesh]))


def read_ply(path: Path, _: Sequence[str] | None) -> RawCloud:
    from plyfile import PlyData, PlyListProperty

    with path.open("rb") as file:
        header = PlyData._parse_header(io.BytesIO(_read_header(file)))  # and not yet the rows
        if "vertex" not in header:
            raise ValueError("it holds no points: it has no vertex element")
        vertex, elements = header["vertex"], [one for one in header.elements if one.count]
        face = next((one for one in elements if one.name == "face"), None)
        last = max((elements.index(one) for one in (vertex, face) if one in elements), default=-1)
        pending, cloud = elements[: last + 1], None
        has_lists = any(isinstance(field, PlyListProperty) for field in vertex.properties)
        if not vertex.count or (pending[0] is vertex and not has_lists):
            records = read_records(file, vertex.dtype(header.byte_order), vertex.count, header.text)
            cloud, pending = from_records(records, header.text), pending[1:]
            if face is None or not vertex.count or face.count > MAX_PARSED_ROWS:  # then it is dense
                return cloud
            if (
                len(pending) == 1
                and (triangles := _plain_triangles(file, header, face)) is not None
            ):
                return _with_surface(cloud, triangles, None)

        check_limit(vertex.count)
        parsed = sum(one.count for one in pending if one is not vertex or has_lists)
        if parsed > MAX_PARSED_ROWS:
            raise ValueError(
                f"it has {parsed:,} faces or other lists before or among its points, and the limit "
                f"is {MAX_PARSED_ROWS:,}: save its vertices alone"
            )
        if sum(one.count for one in pending) > bytes_left(file):
            raise ValueError("it is cut off")
        content = _parse(header, pending, file)
    cloud = cloud or from_records(content["vertex"].data, as_text=False)
    return cloud if face is None else _with_surface(cloud, *_triangles(content["face"].data))
