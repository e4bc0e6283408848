"""Reads label files of either form as upright boxes, with their yaws in radians."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from .boxes import Labels, StoredBoxes, read_label_text
from .files import errors_with_path
from .frames import Frame
from .label_json import parse_json_boxes
from .label_text import parse_text_boxes
from .labelcloud import declared_angles

PARSERS = {".json": parse_json_boxes, ".txt": parse_text_boxes}
MAX_TILT = 10  # degrees


def _read_stored(path: Path) -> StoredBoxes:
    with errors_with_path(path):
        stored = PARSERS.get(path.suffix.lower(), parse_text_boxes)(read_label_text(path))
        wrong = ~np.isfinite(stored.rows).all(axis=1) | (stored.rows[:, 3:6] <= 0).any(axis=1)
        if wrong.any():
            raise ValueError(f"box {wrong.argmax() + 1} is not finite, or has a side of 0 or less")
        if not all(stored.names):
            raise ValueError(f"box {stored.names.index('') + 1} has no class")
        return stored


def _evident_unit(angles: np.ndarray) -> str | None:
    """labelCloud's degrees run from 0 to 360. Those of people and of other tools may be negative,
    but are round numbers."""
    if np.abs(angles).max(initial=0) > math.tau + 0.01:
        return "degrees"
    return "radians" if (angles < 0).any() and (angles != angles.round(2)).any() else None


def _json_unit(folder: Path, files: dict[Path, np.ndarray]) -> str:
    """The unit of the angles in those of a folder's files that do not state it."""
    if declared := declared_angles(folder):
        return declared
    rotated = [path for path, angles in files.items() if angles.any()]
    evidence = {unit: path for path in rotated if (unit := _evident_unit(files[path]))}
    if len(evidence) > 1:
        raise ValueError(
            f"the rotations look like degrees in {evidence['degrees']}, but like radians in "
            f"{evidence['radians']}: use one unit, and say which with --angles"
        )
    if evidence or not rotated:
        return next(iter(evidence), "degrees")
    angles = np.concatenate(list(files.values()))
    raise ValueError(
        f"the rotations in {rotated[0]} and beside it run from {angles.min():g} to "
        f"{angles.max():g}, which could be degrees or radians: say which, with --angles"
    )


def _upright(rows: np.ndarray, frame: Frame) -> np.ndarray:
    """Boxes that turn about the up axis alone, from (K, 9) rows in radians."""
    from scipy.spatial.transform import Rotation  # here, because it is slow to import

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


def read_label_files(
    paths: Sequence[Path], up: str = "z", angles: str | None = None
) -> dict[Path, Labels]:
    """As `read_labels`. The JSON files of one folder share a unit, so each is evidence for all."""
    if angles not in (None, "degrees", "radians"):
        raise ValueError(f"angles must be degrees or radians, not {angles!r}")
    stored = {path: _read_stored(path) for path in paths}
    units = {path: boxes.angles or angles for path, boxes in stored.items()}
    unstated = [path for path in paths if units[path] is None and path.suffix.lower() == ".json"]
    for folder in dict.fromkeys(path.parent for path in unstated):
        files = {path: stored[path].rows[:, 6:] for path in unstated if path.parent == folder}
        units |= dict.fromkeys(files, _json_unit(folder, files))
    labels = {}
    for path, (rows, names, stated) in stored.items():
        with errors_with_path(path):
            if units[path] == "degrees":
                rows[:, 6:] = np.radians(rows[:, 6:])
            elif not (stated or angles) and (np.abs(rows[:, 6:]) > 2 * math.tau).any():
                raise ValueError(
                    "its angles are too large for radians: add --angles degrees. But if labelCloud "
                    "saved it after taking degrees for radians, its boxes are wrong"
                )
            labels[path] = Labels(
                _upright(rows, Frame(up=up)) if rows.shape[1] > 7 else rows, names
            )
    return labels


def read_labels(path: str | PathLike[str], up: str = "z", angles: str | None = None) -> Labels:
    """Read a .json or a .txt file.

    Args:
        angles: "degrees" or "radians", for a file that does not say. Text defaults to radians.
    """
    return read_label_files([Path(path)], up, angles)[Path(path)]
