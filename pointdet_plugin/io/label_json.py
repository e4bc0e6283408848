"""Boxes in labelCloud's centroid JSON, which our predictions use too."""

import json
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from .boxes import Labels, StoredBoxes, check_box_count
from .files import atomic_write
from .frames import Frame

PARTS = {"centroid": "xyz", "dimensions": ("length", "width", "height"), "rotations": "xyz"}
FORMS = (
    'labels are labelCloud\'s centroid JSON, {"objects": [{"name", "centroid", "dimensions", '
    '"rotations"}, ...]}, or a .txt file of `x y z dx dy dz yaw class` rows'
)


def _parse_object(one: Any) -> tuple[list[float], str]:
    try:
        values = [one[part][key] for part, keys in PARTS.items() for key in keys]
        name = "" if one["name"] is None else str(one["name"]).strip()
    except KeyError as error:
        raise ValueError(f"lacks {error}: {FORMS}") from error
    except TypeError as error:
        raise ValueError(f"is of another form: {FORMS}") from error
    if "\ufffd" in name:
        raise ValueError("has a name that is not UTF-8 text: save the file as that")
    try:
        return [float(value) for value in values], name
    except (TypeError, ValueError) as error:
        raise ValueError(f"has a value that is not a number, among {values}") from error


def parse_json_boxes(text: str) -> StoredBoxes:
    content = json.loads(text)
    if not isinstance(content, dict) or not isinstance(content.get("objects"), list):
        raise ValueError(f'it has no "objects" list: {FORMS}')
    check_box_count(len(content["objects"]))
    rows, names = [], []
    for number, one in enumerate(content["objects"], start=1):
        try:
            row, name = _parse_object(one)
        except ValueError as error:
            raise ValueError(f"box {number} {error}") from error
        rows.append(row)
        names.append(name)
    # labelCloud drops both keys when it saves. Our earlier files, all in degrees, lack "angles".
    angles = content.get("angles", "degrees") if "checksum" in content else None
    return StoredBoxes(np.array(rows, float).reshape(-1, 9), names, angles)


def _checksum(objects: Any) -> str:
    return f"{zlib.crc32(json.dumps(objects).encode()):08x}"


def predicted_scan(path: Path) -> Path | None:
    """The scan that `write_labels` wrote this file for, unless someone has corrected it since."""
    if path.suffix.lower() != ".json":
        return None
    try:
        content = json.loads(path.read_bytes())
        unedited = content["checksum"] == _checksum(content["objects"])
        return Path(content["path"]) if unedited else None
    except (ValueError, KeyError, TypeError):
        return None


def is_prediction(path: Path) -> bool:
    return predicted_scan(path) is not None


def write_labels(
    path: Path,
    scan: Path,
    labels: Labels,
    scores: np.ndarray,
    up: str = "z",
    angles: str = "degrees",
    leaning: np.ndarray | None = None,
) -> None:
    """Write labelCloud's centroid_abs form, or centroid_rel in radians, with each box's score.

    Args:
        leaning: (K, 3, 3) whole rotations, in place of the yaws about `up`.
    """
    rotations = labels.boxes[:, 6:].astype(float) * Frame(up=up).axes[2]
    if leaning is not None and len(leaning):
        from scipy.spatial.transform import Rotation  # here, because it is slow to import

        rotations = Rotation.from_matrix(leaning).as_euler("xyz")
    if angles == "degrees":
        rotations = np.degrees(rotations).round(4) % 360
    else:
        rotations = ((rotations + math.pi) % math.tau - math.pi).round(6)
    rows = np.column_stack([labels.boxes[:, :6].astype(float).round(6), rotations]).tolist()
    objects = []
    for name, row, score in zip(labels.names, rows, scores, strict=True):
        values = iter(row)
        parts = {part: {key: next(values) for key in keys} for part, keys in PARTS.items()}
        objects.append({"name": name, **parts, "score": round(float(score), 6)})
    content = {"folder": scan.parent.name, "filename": scan.name, "path": str(scan)}
    with atomic_write(path) as partial:
        whole = content | {"angles": angles, "objects": objects, "checksum": _checksum(objects)}
        partial.write_text(json.dumps(whole, indent="\t"))
