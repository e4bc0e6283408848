"""Reads label files of either form as upright boxes, with their yaws in radians."""

import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .boxes import Labels, StoredBoxes, read_label_text
from .files import errors_with_path
from .frames import Frame, rotation_to_z
from .label_json import is_prediction, parse_json_boxes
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


def _upright(rows: np.ndarray, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """From (K, 9) rows in radians: boxes that turn about the up axis alone, and how they leant."""
    from scipy.spatial.transform import Rotation  # here, because it is slow to import

    boxes, verticals = np.zeros((len(rows), 7)), np.zeros((len(rows), 3))
    for box, vertical, row in zip(boxes, verticals, rows, strict=True):
        # Columns: the box's edges in our axes, starting as those that lie along our x, y and z.
        edges = frame.axes @ Rotation.from_euler("xyz", row[6:]).as_matrix() @ frame.axes.T
        steepest = int(np.abs(edges[2]).argmax())
        vertical[:] = edges[:, steepest] * np.sign(edges[2, steepest])
        order = [(steepest + step) % 3 for step in (1, 2, 0)]
        sizes = (np.abs(frame.axes) @ row[3:6])[order] @ np.abs(frame.axes)
        x, y, _ = rotation_to_z(vertical) @ edges[:, order[0]]
        box[:] = *row[:3], *sizes, math.atan2(y, x)
    return boxes, verticals


class LabelFile(NamedTuple):
    path: Path
    labels: Labels
    up: str
    verticals: np.ndarray  # (K, 3) how each box stood, with z up, before it was set upright

    def check_lean(self, scans_vertical: np.ndarray) -> None:
        """A box stands along the up axis, or leans as its scan does."""
        cosines = np.maximum(self.verticals[:, 2], self.verticals @ scans_vertical)
        leans = np.degrees(np.arccos(cosines.clip(max=1)))
        with errors_with_path(self.path):
            if leans.max(initial=0) > MAX_TILT:
                raise ValueError(
                    f"box {leans.argmax() + 1} leans by {leans.max():.0f} degrees. Is --up "
                    f"{self.up} right?"
                )


def read_label_files(ups: Mapping[Path, str], angles: str | None = None) -> dict[Path, LabelFile]:
    """As `read_labels`. The JSON files of one folder share a unit, so each is evidence for all."""
    paths = list(ups)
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
            boxes, verticals = rows, np.tile([0.0, 0.0, 1.0], (len(rows), 1))
            if rows.shape[1] > 7:
                boxes, verticals = _upright(rows, Frame(up=ups[path]))
            labels[path] = LabelFile(path, Labels(boxes, names), ups[path], verticals)
    return labels


def read_labels(path: str | PathLike[str], up: str = "z", angles: str | None = None) -> Labels:
    """Read a .json or a .txt file.

    Args:
        angles: "degrees" or "radians", for a file that does not say. Text defaults to radians.
    """
    file = read_label_files({Path(path): up}, angles)[Path(path)]
    # Without the scan, its tilt shows only in boxes that lean alike, or that we found in it.
    shows_tilt = len(file.verticals) > 1 or (len(file.verticals) and is_prediction(file.path))
    common = np.median(file.verticals, axis=0) if shows_tilt else np.zeros(3)
    file.check_lean(common)
    return file.labels
