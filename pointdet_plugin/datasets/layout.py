"""Writes scans in MMDetection3D's on-disk layout."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import mmengine
import numpy as np

from ..files import written_whole

Scan = tuple[str, np.ndarray, np.ndarray, np.ndarray]  # name, points, (K, 7) boxes, (K,) labels


def write_split(info_file: Path, scans: Iterable[Scan], classes: Sequence[str]) -> None:
    """Write `points/<name>.bin` beside the info file, which appears only once they all exist."""
    entries = []
    for name, points, boxes, labels in scans:
        with written_whole(info_file.parent / "points" / f"{name}.bin") as path:
            points.astype(np.float32).tofile(path)
        pairs = zip(boxes.tolist(), labels.tolist(), strict=True)
        entries.append(
            {
                "lidar_points": {"num_pts_feats": points.shape[1], "lidar_path": f"{name}.bin"},
                "instances": [{"bbox_3d": box, "bbox_label_3d": label} for box, label in pairs],
            }
        )
    metainfo = {"categories": {name: label for label, name in enumerate(classes)}}
    with written_whole(info_file) as path:
        mmengine.dump({"metainfo": metainfo, "data_list": entries}, path, file_format="pkl")
