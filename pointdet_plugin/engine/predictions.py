"""Saves what a model finds during testing."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmdet3d.models import Base3DSegmentor
from mmdet3d.registry import HOOKS
from mmdet3d.structures import Det3DDataSample
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..io import Labels, write_labels
from ..io.labelcloud import declare_predictions
from ..io.outputs import OutputFolder
from ..structures import box_tensor, class_agnostic_nms
from ..visualization import Panel, hex_colors
from .run_checks import bare_model


def is_about_points(sample: Any) -> bool:
    return isinstance(sample, Det3DDataSample) and "lidar_path" in sample


def found_in(sample: Det3DDataSample, classes: Sequence[str], as_scored: bool = False) -> Panel:
    """Each object under its best class, for drawing, or else every box `as_scored`."""
    if "pred_pts_seg" in sample:
        return Panel("Found", classes, point_labels=sample.pred_pts_seg.pts_semantic_mask.numpy())
    found = sample.pred_instances_3d
    boxes, scores = box_tensor(found.bboxes_3d), found.scores_3d.float()
    kept = slice(None) if as_scored else class_agnostic_nms(boxes, scores)
    parts = (part[kept].numpy() for part in (boxes, found.labels_3d, scores))
    return Panel("Found", classes, *parts)


def scene_infos(dataset: Any) -> Iterator[dict[str, Any]]:
    count = len(dataset) if hasattr(dataset, "get_data_info") else 0
    return (dataset.get_data_info(number) for number in range(count))


def check_outputs(outputs: OutputFolder, dataset: Any, suffix: str) -> None:
    """Refuse before testing starts, and not hours into it."""
    for info in scene_infos(dataset):
        if path := info.get("lidar_points", {}).get("lidar_path"):
            outputs.check(Path(path).stem + suffix, Path(path))


def _has_labels(info: dict[str, Any]) -> bool:
    truth = info.get("eval_ann_info")
    if truth and "gt_labels_3d" in truth:
        return len(truth["gt_labels_3d"]) > 0
    return truth is not None and "pts_semantic_mask_path" in info


@HOOKS.register_module()
class SavePredictionsHook(Hook):
    """Writes each tested scene's boxes, all those that are scored, as labelCloud JSON, or its
    points' labels as NPY.

    Without a `folder`, it writes to `predictions/` in the work directory, and only if the split has
    no labels to be scored against.
    """

    def __init__(self, folder: str | None = None) -> None:
        self.folder = folder
        self._outputs: OutputFolder | None = None
        self._angles: str | None = None  # set with the first boxes

    def before_test(self, runner: Runner) -> None:
        dataset = runner.test_dataloader.dataset
        self._outputs = self._angles = None
        if self.folder is not None or not any(map(_has_labels, scene_infos(dataset))):
            self._outputs = OutputFolder(Path(runner.work_dir, self.folder or "predictions"))
            segments = isinstance(bare_model(runner), Base3DSegmentor)
            check_outputs(self._outputs, dataset, ".npy" if segments else ".json")

    def _save(self, outputs: OutputFolder, scan: Path, found: Panel) -> None:
        if found.point_labels is not None:
            with outputs.write(f"{scan.stem}.npy", scan) as path, path.open("wb") as file:
                np.save(file, found.point_labels)
        elif found.scores is not None:
            if self._angles is None:
                colors = hex_colors(len(found.classes))
                self._angles = declare_predictions(outputs.folder, found.classes, colors)
            labels = Labels(found.boxes, [found.classes[label] for label in found.labels])
            with outputs.write(f"{scan.stem}.json", scan) as path:
                write_labels(path, scan, labels, found.scores, angles=self._angles)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if self._outputs is None:
            return
        for sample in filter(is_about_points, outputs):
            classes = runner.test_dataloader.dataset.metainfo["classes"]
            found = found_in(sample.to("cpu"), classes, as_scored=True)
            self._save(self._outputs, Path(sample.lidar_path), found)
            if batch_idx == 0:
                runner.logger.info(f"Saving predictions in {self._outputs.folder}")
