"""Writes scans in MMDetection3D's on-disk layout."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import mmengine
import numpy as np

from ..files import written_whole


class Scan(NamedTuple):
    points: np.ndarray  # (N, 6) float32: xyz, then colour from 0 to 255
    boxes: np.ndarray  # (K, 7) float32
    labels: np.ndarray  # (K,)
    point_labels: np.ndarray  # (N,)
    point_instances: np.ndarray  # (N,) the box's number, counted from 1, or 0


def write_split(info_file: Path, scans: Iterable[tuple[str, Scan]], classes: Sequence[str]) -> None:
    """Write the named scans beside the info file, which appears only once they all exist."""
    entries = []
    for name, scan in scans:
        arrays: dict[str, np.ndarray] = {
            "points": scan.points.astype(np.float32),
            "semantic_mask": scan.point_labels.astype(np.int64),
            "instance_mask": scan.point_instances.astype(np.int64),
        }
        file_name = f"{name}.bin"
        for folder, array in arrays.items():
            with written_whole(info_file.parent / folder / file_name) as path:
                array.tofile(path)
        pairs = zip(scan.boxes.tolist(), scan.labels.tolist(), strict=True)
        entries.append(
            {
                "lidar_points": {"num_pts_feats": scan.points.shape[1], "lidar_path": file_name},
                "pts_semantic_mask_path": file_name,
                "pts_instance_mask_path": file_name,
                "instances": [{"bbox_3d": box, "bbox_label_3d": label} for box, label in pairs],
            }
        )
    metainfo = {"categories": {name: label for label, name in enumerate(classes)}}
    with written_whole(info_file) as path:
        mmengine.dump({"metainfo": metainfo, "data_list": entries}, path, file_format="pkl")
