"""Writes what a `Detector` found in a scan: the result itself, a picture and a page."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..datasets.tiling import floor_centre
from ..files import written_whole
from ..io import Frame, Labels, PointCloud, write_labels
from ..io.labels import write_classes
from ..visualization import Panel, hex_colors, write_page, write_picture
from .detector import Detections, Detector, Segmentation

POINTS_SHOWN = 100_000
FORMATS = ("json", "png", "html")


def _write_point_labels(path: Path, result: Segmentation) -> None:
    with written_whole(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, labels=result.labels.astype(np.int16), classes=result.classes)


def write_report(
    stem: Path,  # the files' path, without a suffix
    scan: Path,
    cloud: PointCloud,
    frame: Frame,
    detector: Detector,
    result: Detections | Segmentation,
    score_thr: float,  # the page also holds weaker boxes, behind its slider
    formats: Sequence[str] = FORMATS,
) -> None:
    classes, count = detector.classes, len(cloud.xyz)
    rows = np.random.default_rng(0).choice(count, min(count, POINTS_SHOWN), replace=False)
    xyz, rgb = (
        frame.points_in(cloud.xyz[rows]),
        None if cloud.rgb is None else cloud.rgb[rows] / 255,
    )
    origin = floor_centre(xyz)
    xyz = xyz - origin

    if isinstance(result, Segmentation):
        point_labels = np.delete(result.labels, cloud.dropped_rows)[rows]
        shown = whole = Panel(scan.name, classes, point_labels=point_labels)
        if "json" in formats:
            _write_point_labels(Path(f"{stem}.labels.npz"), result)
    else:
        boxes = frame.boxes_in(result.boxes) - np.pad(origin, (0, 4))
        whole = Panel(scan.name, classes, boxes, result.labels, result.scores)
        shown, sure = whole.above(score_thr), result.above(score_thr)
        if "json" in formats:
            write_classes(stem.parent, classes, hex_colors(len(classes)))
            labels = Labels(sure.boxes, sure.names.tolist())
            write_labels(Path(f"{stem}.json"), scan, labels, sure.scores, frame.up)
    if "png" in formats:
        write_picture(Path(f"{stem}.png"), xyz, rgb, [shown], detector.scenes.scale)
    if "html" in formats:
        write_page(Path(f"{stem}.html"), xyz, rgb, whole, score_thr)
