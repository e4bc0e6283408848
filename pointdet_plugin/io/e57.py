"""E57: several scans, each with its own pose and range of colour."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .cloud import RawCloud, check_limit, check_whole
from .colors import GREY, as_bytes

COLORS = ("colorRed", "colorGreen", "colorBlue")


def _values(scan: Any, group: str, names: Sequence[str]) -> np.ndarray | None:
    """By name, since a file may store them in any order. None if the scan lacks the group."""
    from pye57 import libe57

    if not all(scan.node.isDefined(f"{group}/{name}") for name in names):
        return None
    nodes = [scan.node[f"{group}/{name}"] for name in names]
    scaled = libe57.ScaledIntegerNode
    return np.array([n.scaledValue() if isinstance(n, scaled) else n.value() for n in nodes], float)


def _read_fields(file: Any, scan: Any, kinds: dict[str, str]) -> dict[str, np.ndarray]:
    """pye57's own reader takes colours for bytes, and does not count the invalid points."""
    from pye57 import libe57

    held = [name for name in kinds if name in scan.point_fields]
    fields = {name: np.empty(scan.point_count, kinds[name]) for name in held}
    buffers = libe57.VectorSourceDestBuffer()
    for name, values in fields.items():
        buffers.append(libe57.SourceDestBuffer(file.image_file, name, values, len(values), 1, 1))
    reader = scan.points.reader(buffers)
    check_whole(reader.read(), scan.point_count)
    reader.close()
    return fields


def _read_scan(file: Any, scan: Any) -> RawCloud:
    from pye57.utils import convert_spherical_to_cartesian

    cartesian = "cartesianX" in scan.point_fields
    system = "cartesian" if cartesian else "spherical"
    axes = [system + axis for axis in ("XYZ" if cartesian else ("Range", "Azimuth", "Elevation"))]
    invalid = f"{system}InvalidState"
    kinds = dict.fromkeys(axes, "d") | dict.fromkeys((*COLORS, invalid), "f")
    fields = _read_fields(file, scan, kinds)

    xyz = np.column_stack([fields[name] for name in axes])
    xyz = xyz if cartesian else convert_spherical_to_cartesian(xyz)
    if (rotation := _values(scan, "pose/rotation", "wxyz")) is not None:
        xyz = file.to_global(xyz, rotation, np.zeros(3))
    if (translation := _values(scan, "pose/translation", "xyz")) is not None:
        xyz += translation
    if invalid in fields:
        xyz[fields[invalid] != 0] = np.nan
    if not fields.keys() >= set(COLORS):
        return RawCloud(xyz, None)
    names = [name + end for name in COLORS for end in ("Minimum", "Maximum")]
    limits = _values(scan, "colorLimits", names)
    rgb = np.column_stack([fields[name] for name in COLORS])
    return RawCloud(xyz, as_bytes(rgb, None if limits is None else (limits.min(), limits.max())))


def read_e57(path: Path, _: Sequence[str] | None) -> RawCloud:
    """All of the file's scans, each moved by its pose. One without colour is grey beside others."""
    if find_spec("pye57") is None:
        raise ValueError("E57 needs pye57, which has no wheel for this machine: pip install pye57")
    import pye57

    with pye57.E57(str(path)) as file:
        scans = [file.get_header(number) for number in range(file.scan_count)]
        check_limit(sum(scan.point_count for scan in scans))
        parts = [_read_scan(file, scan)[:2] for scan in scans if scan.point_count]
    points = np.concatenate([np.zeros((0, 3)), *(xyz for xyz, _ in parts)])
    if all(rgb is None for _, rgb in parts):
        return RawCloud(points, None)
    colors = [np.full(xyz.shape, GREY, np.uint8) if rgb is None else rgb for xyz, rgb in parts]
    return RawCloud(points, np.concatenate(colors))
