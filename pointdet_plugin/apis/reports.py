"""Writes what a `Detector` found in a scan: the result itself, a picture and a page."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ..io import Labels, write_labels
from ..io.folders import POINT_LABELS_SUFFIX
from ..io.labelcloud import declare_predictions
from ..io.outputs import REPORT_FORMATS, OutputFolder
from ..scans import PreparedScan
from ..scans.tiles import floor_centre
from ..visualization import Panel, hex_colors, write_page, write_picture
from .detector import Detector
from .results import Detections, Segmentation

POINTS_SHOWN = 100_000


class Reports:
    """The files of one detector in one folder. A scan's files share a `name`."""

    def __init__(
        self,
        outputs: OutputFolder,
        detector: Detector,
        score_thr: float,  # the page also holds weaker boxes, behind its slider
        formats: Sequence[str] = REPORT_FORMATS,
        angles: str | None = None,
    ) -> None:
        self.outputs, self.detector, self.score_thr, self.angles = (
            outputs,
            detector,
            score_thr,
            angles,
        )
        self.suffixes = {form: f".{form}" for form in formats}
        if detector.segments and "json" in formats:
            self.suffixes["json"] = POINT_LABELS_SUFFIX

    def check(self, name: str, scan: Path) -> None:
        """Refuse a scan before any of its files is written."""
        for suffix in self.suffixes.values():
            self.outputs.check(name + suffix, scan)

    def _write_result(self, path: Path, scan: Path, result: Detections | Segmentation) -> None:
        if isinstance(result, Segmentation):
            with path.open("wb") as file:
                np.savez_compressed(file, labels=result.labels.astype("i2"), classes=result.classes)
        else:
            sure = result.above(self.score_thr)
            labels = Labels(sure.boxes, sure.names.tolist())
            leaning = sure.rotations if sure.preparation.tilt else None
            up = sure.preparation.up
            write_labels(path, scan, labels, sure.scores, up, self._declared_angles, leaning)

    @cached_property
    def _declared_angles(self) -> str:
        classes = self.detector.classes
        return declare_predictions(
            self.outputs.folder, classes, hex_colors(len(classes)), self.angles
        )

    def write(
        self,
        name: str,
        scan: Path,
        prepared: PreparedScan,
        result: Detections | Segmentation,
    ) -> None:
        """The picture and the page show the scan as the model saw it: level, and without strays."""
        classes, rows = self.detector.classes, prepared.kept
        rows = np.random.default_rng(0).choice(rows, min(len(rows), POINTS_SHOWN), replace=False)
        origin = floor_centre(prepared.xyz[rows])
        xyz, rgb = (
            prepared.xyz[rows] - origin,
            None if prepared.rgb is None else prepared.rgb[rows] / 255,
        )
        if isinstance(result, Segmentation):
            panel = Panel(scan.name, classes, point_labels=prepared.labels_in(result.labels, rows))
        else:
            boxes = prepared.placement.boxes_in(result.boxes) - np.pad(origin, (0, 4))
            panel = Panel(scan.name, classes, boxes, result.labels, result.scores)

        for form in filter(self.suffixes.__contains__, REPORT_FORMATS):
            with self.outputs.write(name + self.suffixes[form], scan) as path:
                if form == "json":
                    self._write_result(path, scan, result)
                elif form == "png":
                    shown = panel.above(self.score_thr)
                    write_picture(path, xyz, rgb, [shown], self.detector.expected.scale)
                else:
                    write_page(path, xyz, rgb, panel, self.score_thr)
