"""Boxes in files: labelCloud's centroid JSON, and text rows of `x y z dx dy dz yaw class`."""

import json
import math
import zlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..files import naming_faults, written_whole
from .dialect import Dialect, is_number, split
from .frames import Frame

CLASSES_FILE = "_classes.json"  # labelCloud's settings for a folder of labels
ANGLES_BY_FORMAT = {"centroid_abs": "degrees", "centroid_rel": "radians"}
PARTS = {"centroid": "xyz", "dimensions": ("length", "width", "height"), "rotations": "xyz"}
MAX_TILT = 10  # degrees


class Labels(NamedTuple):
    boxes: np.ndarray  # (K, 7), in the file's frame
    names: list[str]


def _json_rows(path: Path) -> tuple[np.ndarray, list[str]]:
    """(K, 9): centre, sizes, and the turns about x, then y, then z."""
    try:
        objects = json.loads(path.read_bytes())["objects"]
        rows = [[one[part][key] for part, keys in PARTS.items() for key in keys] for one in objects]
        names = ["" if one["name"] is None else str(one["name"]).strip() for one in objects]
        return np.array(rows, float).reshape(-1, 9), names
    except (KeyError, TypeError) as error:
        raise ValueError(f"it is not in labelCloud's centroid form: it lacks {error}") from error


def _text_rows(path: Path) -> tuple[np.ndarray, list[str]]:
    lines = path.read_text("utf-8-sig").splitlines()
    dialect = Dialect.of(lines, least_numbers=3)
    if dialect is None:  # nothing but a header: a scan with no objects
        return np.zeros((0, 7)), []
    rows, names = [], []
    for number, line in enumerate(lines[dialect.first_row :], start=dialect.first_row + 1):
        fields = [] if line.lstrip().startswith("#") else split(line, dialect.separator)
        if fields and (len(fields) < 8 or not all(map(is_number, fields[:7]))):
            raise ValueError(f"line {number} is not `x y z dx dy dz yaw class`: {line[:80]!r}")
        if len(fields) > 8 and all(map(is_number, fields[7:-1])):
            raise ValueError(f"line {number} has more than 7 numbers before its class")
        if fields:
            rows.append([float(field.replace(",", ".")) for field in fields[:7]])
            names.append(dialect.separator.join(fields[7:]))
    return np.array(rows), names


def angle_unit(paths: Sequence[Path]) -> str:
    """Whether these JSON files hold "degrees" or "radians". labelCloud writes either, unmarked."""
    settings = paths[0].with_name(CLASSES_FILE)
    with naming_faults(settings):
        form = settings.exists() and json.loads(settings.read_bytes()).get("format")
    if form:
        if form not in ANGLES_BY_FORMAT:
            raise ValueError(f"{settings} has the format {form}: export centroid_abs instead")
        return ANGLES_BY_FORMAT[form]
    angles = np.zeros(0)
    for path in paths:
        with naming_faults(path):
            angles = np.append(angles, _json_rows(path)[0][:, 6:])
    if np.abs(angles).max(initial=0) > math.tau + 0.01 or not angles.any():
        return "degrees"
    if angles.min() < 0:  # its degrees run from 0 to 360
        return "radians"
    raise ValueError(
        f"the rotations in {paths[0]} are at most {angles.max():g}, which could be degrees or "
        "radians: say which, with --angles"
    )


def _upright(rows: np.ndarray, frame: Frame) -> np.ndarray:
    """Boxes that turn about the up axis alone, from (K, 9) rows in radians."""
    boxes = np.zeros((len(rows), 7))
    for number, (box, row) in enumerate(zip(boxes, rows, strict=True), start=1):
        # Columns: the box's edges in our axes, starting as those that lie along our x, y and z.
        edges = frame.axes @ Rotation.from_euler("xyz", row[6:]).as_matrix() @ frame.axes.T
        vertical = int(np.abs(edges[2]).argmax())
        tilt = math.degrees(math.acos(min(1, abs(edges[2, vertical]))))
        if tilt > MAX_TILT:
            raise ValueError(f"box {number} leans by {tilt:.0f} degrees. Is --up {frame.up} right?")
        order = [(vertical + step) % 3 for step in (1, 2, 0)]
        sizes = (np.abs(frame.axes) @ row[3:6])[order] @ np.abs(frame.axes)
        box[:] = *row[:3], *sizes, math.atan2(edges[1, order[0]], edges[0, order[0]])
    return boxes


def read_labels(path: str | PathLike[str], up: str = "z", angles: str | None = None) -> Labels:
    """Read a .json or a .txt file. `angles` is "degrees" or "radians"; text defaults to radians."""
    path = Path(path)
    is_json = path.suffix.lower() == ".json"
    unit = angles or (angle_unit([path]) if is_json else "radians")
    with naming_faults(path):
        rows, names = _json_rows(path) if is_json else _text_rows(path)
        wrong = ~np.isfinite(rows).all(axis=1) | (rows[:, 3:6] <= 0).any(axis=1)
        if wrong.any():
            raise ValueError(f"box {wrong.argmax() + 1} is not finite, or has a side of 0 or less")
        if not all(names):
            raise ValueError(f"box {names.index('') + 1} has no class")
        if angles is None and unit == "radians" and (np.abs(rows[:, 6:]) > 2 * math.tau).any():
            raise ValueError("its angles are too large for radians: add --angles degrees")
        rows[:, 6:] *= math.pi / 180 if unit == "degrees" else 1
        return Labels(_upright(rows, Frame(up=up)) if is_json else rows, names)


def _checksum(objects: Any) -> str:
    return f"{zlib.crc32(json.dumps(objects).encode()):08x}"


def is_prediction(path: Path) -> bool:
    """Whether this is a file of `write_labels` that nobody has corrected since."""
    try:
        content = json.loads(path.read_bytes())
        return bool(content["checksum"] == _checksum(content["objects"]))
    except (ValueError, KeyError, TypeError):
        return False


def write_labels(path: Path, scan: Path, labels: Labels, scores: np.ndarray, up: str = "z") -> None:
    """Write labelCloud's centroid_abs form, with a score for each box."""
    turns = np.degrees(labels.boxes[:, 6:] * Frame(up=up).axes[2]).round(4) % 360
    objects = []
    for name, box, turn, score in zip(labels.names, labels.boxes, turns, scores, strict=True):
        values = iter([*box[:6].astype(float).round(6).tolist(), *turn.tolist()])
        parts = {part: {key: next(values) for key in keys} for part, keys in PARTS.items()}
        objects.append({"name": name, **parts, "score": round(float(score), 4)})
    content = {"folder": scan.parent.name, "filename": scan.name, "path": str(scan)}
    with written_whole(path) as partial:
        whole = content | {"objects": objects, "checksum": _checksum(objects)}
        partial.write_text(json.dumps(whole, indent="\t"))


def write_classes(folder: Path, classes: Sequence[str], colors: Sequence[str]) -> None:
    """Tell labelCloud the classes and the form of a folder's labels, unless it has been told."""
    path = folder / CLASSES_FILE
    if path.exists():
        if b"centroid_rel" in path.read_bytes():
            raise ValueError(
                f"{path} says that the labels there are in radians: use another folder"
            )
        return
    entries = [
        {"name": name, "id": number, "color": color}
        for number, (name, color) in enumerate(zip(classes, colors, strict=True))
    ]
    content = {"classes": entries, "default": 0, "type": "object_detection"}
    with written_whole(path) as partial:
        partial.write_text(json.dumps(content | {"format": "centroid_abs"}, indent="\t"))
