"""PLY, PCD, LAS, LAZ and E57. Each library is imported when its format is met."""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

import numpy as np

from .cloud import RawCloud, check_limit, check_whole
from .columns import from_fields

LAS_CHUNK = 1_000_000


def _records(file: IO[bytes], dtype: np.dtype, count: int, as_text: bool) -> np.ndarray:
    """The rows that follow a header. NumPy reads them far faster than plyfile does."""
    check_limit(count)
    if as_text:
        doubles = np.dtype([(name, np.float64) for name in dtype.names or ()])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about blank lines, and about no lines
            records = np.loadtxt(file, doubles, max_rows=count, ndmin=1)
    else:
        records = np.fromfile(file, dtype, count)
    check_whole(len(records), count)
    return records


def _with_packed_color(records: np.ndarray, as_text: bool) -> RawCloud:
    """PCL packs a colour into four bytes, and often calls them a float."""
    xyz, rgb = from_fields(records)
    name = next((name for name in ("rgb", "rgba") if name in (records.dtype.names or ())), None)
    if name is None:
        return xyz, rgb
    packed = records[name]
    if as_text:
        is_integer = (packed % 1 == 0) & (np.abs(packed) < 2**32)
        as_float = packed.astype("<f4").view("<u4")
        packed = np.where(is_integer, packed, as_float).astype(np.int64).astype("<u4")
    return xyz, np.ascontiguousarray(packed).view(np.uint8).reshape(-1, 4)[:, 2::-1]


def read_ply(path: Path, _: Sequence[str] | None) -> RawCloud:
    from plyfile import PlyData, PlyListProperty

    with path.open("rb") as file:
        file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
        header = PlyData._parse_header(file)  # PlyData.read would also parse a mesh's faces
        if "vertex" not in header:
            raise ValueError("it holds no points: it has no vertex element")
        vertex = header["vertex"]
        before = header.elements[: header.elements.index(vertex)]
        has_lists = any(isinstance(field, PlyListProperty) for field in vertex.properties)
        if has_lists or any(element.count for element in before):
            check_limit(vertex.count)
            return from_fields(PlyData.read(path)["vertex"].data)
        records = _records(file, vertex.dtype(header.byte_order), vertex.count, header.text)
    return _with_packed_color(records, header.text)


def read_pcd(path: Path, _: Sequence[str] | None) -> RawCloud:
    import pypcd4

    with path.open("rb") as file:
        lines = [""]
        while not lines[-1].startswith("DATA"):
            if not (line := file.readline(10_000)) or len(lines) > 100:
                raise ValueError("it has no PCD header, or the header is cut off")
            lines.append(line.decode("utf-8-sig", "replace").strip())
        header = pypcd4.MetaData.parse_header(lines)
        dtype, as_text = header.build_dtype(), header.data == pypcd4.Encoding.ASCII
        if as_text or header.data == pypcd4.Encoding.BINARY or header.points == 0:
            return _with_packed_color(_records(file, dtype, header.points, as_text), as_text)
        check_limit(header.points)
        sizes = np.fromfile(file, "<u4", 2).tolist()  # packed, then unpacked
        if len(sizes) < 2 or file.tell() + sizes[0] > path.stat().st_size:
            raise ValueError("it is cut off")
        check_whole(sizes[1] // dtype.itemsize, header.points)
    return _with_packed_color(pypcd4.PointCloud.from_path(path).pc_data, as_text=False)


def read_las(path: Path, _: Sequence[str] | None) -> RawCloud:
    import laspy

    with laspy.open(path) as reader:
        count, held = reader.header.point_count, 0
        check_limit(count)
        colored = "red" in reader.header.point_format.dimension_names
        xyz, rgb = np.empty((count, 3)), np.empty((count, 3), np.uint16)
        for chunk in reader.chunk_iterator(LAS_CHUNK):
            rows, held = slice(held, held + len(chunk)), held + len(chunk)
            xyz[rows] = np.column_stack([chunk.x, chunk.y, chunk.z])
            if colored:
                rgb[rows] = np.column_stack([chunk.red, chunk.green, chunk.blue])
    check_whole(held, count)
    return xyz, rgb if colored else None


def _e57_scan(file: Any, scan: Any) -> RawCloud:
    """pye57's own reader takes colours for bytes, and does not count the invalid points."""
    from pye57 import libe57
    from pye57.utils import convert_spherical_to_cartesian

    cartesian = "cartesianX" in scan.point_fields
    system = "cartesian" if cartesian else "spherical"
    axes = [system + axis for axis in ("XYZ" if cartesian else ("Range", "Azimuth", "Elevation"))]
    colors = ["colorRed", "colorGreen", "colorBlue"]
    fields = {
        name: np.empty(scan.point_count, "d" if name in axes else "f")
        for name in (*axes, *colors, f"{system}InvalidState")
        if name in scan.point_fields
    }
    buffers = libe57.VectorSourceDestBuffer()
    for name, values in fields.items():
        buffers.append(libe57.SourceDestBuffer(file.image_file, name, values, len(values), 1, 1))
    reader = scan.points.reader(buffers)
    check_whole(reader.read(), scan.point_count)
    reader.close()

    xyz = np.column_stack([fields[name] for name in axes])
    xyz = xyz if cartesian else convert_spherical_to_cartesian(xyz)
    xyz = file.to_global(xyz, scan.rotation, scan.translation) if scan.has_pose() else xyz
    if f"{system}InvalidState" in fields:
        xyz[fields[f"{system}InvalidState"] != 0] = np.nan
    colored = fields.keys() >= set(colors)
    return xyz, np.column_stack([fields[name] for name in colors]) if colored else None


def read_e57(path: Path, _: Sequence[str] | None) -> RawCloud:
    """All of the file's scans, each moved by its pose."""
    if find_spec("pye57") is None:
        raise ValueError("E57 needs pye57, which has no wheel for this machine: pip install pye57")
    import pye57

    with pye57.E57(str(path)) as file:
        scans = [file.get_header(number) for number in range(file.scan_count)]
        check_limit(sum(scan.point_count for scan in scans))
        parts = [_e57_scan(file, scan) for scan in scans if scan.point_count]
    xyz = np.concatenate([np.zeros((0, 3)), *(xyz for xyz, _ in parts)])
    colors = [rgb for _, rgb in parts if rgb is not None]
    return xyz, np.concatenate(colors) if parts and len(colors) == len(parts) else None
