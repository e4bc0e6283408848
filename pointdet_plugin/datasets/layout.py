"""Writes scans in MMDetection3D's on-disk layout."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import mmengine
import numpy as np

from ..checkpoints.versions import STAMP
from ..io.files import atomic_write
from ..io.scan import Scan


def write_scan(folder: Path, name: str, scan: Scan) -> dict[str, Any]:
    """Write a scan's files, and give its entry for an info file."""
    file_name = f"{name}.bin"
    pairs = zip(scan.boxes.tolist(), scan.labels.tolist(), strict=True)
    entry: dict[str, Any] = {
        "lidar_points": {"num_pts_feats": scan.points.shape[1], "lidar_path": file_name},
        "instances": [{"bbox_3d": box, "bbox_label_3d": label} for box, label in pairs],
    }
    arrays: dict[str, np.ndarray] = {"points": scan.points.astype(np.float32)}
    for kind, mask in (("semantic", scan.point_labels), ("instance", scan.point_instances)):
        if mask is not None:
            arrays[f"{kind}_mask"] = mask.astype(np.int64)
            entry[f"pts_{kind}_mask_path"] = file_name
    for subfolder, array in arrays.items():
        with atomic_write(folder / subfolder / file_name) as path:
            array.tofile(path)
    return entry


def write_infos(
    info_file: Path, entries: Sequence[dict[str, Any]], classes: Sequence[str], **extras: str
) -> None:
    metainfo = {"categories": {name: n for n, name in enumerate(classes)}, **STAMP, **extras}
    with atomic_write(info_file) as path:
        mmengine.dump({"metainfo": metainfo, "data_list": list(entries)}, path, file_format="pkl")


def write_split(info_file: Path, scans: Iterable[tuple[str, Scan]], classes: Sequence[str]) -> None:
    """Write the named scans beside the info file, which appears only once they all exist."""
    write_infos(info_file, [write_scan(info_file.parent, *named) for named in scans], classes)
