"""Saves what a model finds during testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmdet3d.registry import HOOKS
from mmdet3d.structures import Det3DDataSample
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..files import written_whole
from ..io import Labels, write_labels
from ..structures import box_tensor, one_class_each
from ..visualization import Panel


def is_about_points(sample: Any) -> bool:
    return isinstance(sample, Det3DDataSample) and "lidar_path" in sample


def found_in(sample: Det3DDataSample, classes: Sequence[str]) -> Panel:
    if "pred_pts_seg" in sample:
        return Panel("Found", classes, point_labels=sample.pred_pts_seg.pts_semantic_mask.numpy())
    found = sample.pred_instances_3d
    boxes, scores = box_tensor(found.bboxes_3d), found.scores_3d.float()
    best = one_class_each(boxes, scores)
    return Panel(
        "Found", classes, *(part[best].numpy() for part in (boxes, found.labels_3d, scores))
    )


def _has_labels(info: dict[str, Any]) -> bool:
    truth = info.get("eval_ann_info")
    if truth and "gt_labels_3d" in truth:
        return len(truth["gt_labels_3d"]) > 0
    return truth is not None and "pts_semantic_mask_path" in info


@HOOKS.register_module()
class SavePredictionsHook(Hook):
    """Writes each tested scene's boxes as labelCloud JSON, or its points' labels as NPY.

    Without a `folder`, it writes to `predictions/` in the work directory, and only if the split has
    no labels to be scored against.
    """

    def __init__(self, folder: str | None = None) -> None:
        self.folder = folder
        self._wanted = True

    def before_test(self, runner: Runner) -> None:
        dataset = runner.test_dataloader.dataset
        count = len(dataset) if hasattr(dataset, "get_data_info") else 0
        infos = (dataset.get_data_info(number) for number in range(count))
        self._wanted = self.folder is not None or not any(map(_has_labels, infos))

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        folder = Path(runner.work_dir, self.folder or "predictions")
        for sample in filter(is_about_points, outputs if self._wanted else ()):
            scan, classes = (
                Path(sample.lidar_path),
                runner.test_dataloader.dataset.metainfo["classes"],
            )
            found = found_in(sample.to("cpu"), classes)
            if found.scores is not None:
                labels = Labels(found.boxes, [classes[label] for label in found.labels])
                write_labels(folder / f"{scan.stem}.json", scan, labels, found.scores)
            elif found.point_labels is not None:
                with written_whole(folder / f"{scan.stem}.npy") as path, path.open("wb") as file:
                    np.save(file, found.point_labels)
            if batch_idx == 0:
                runner.logger.info(f"Saving predictions in {folder}")
