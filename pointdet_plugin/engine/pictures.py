"""Draws and saves what a model finds, during validation and testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmdet3d.registry import HOOKS
from mmdet3d.structures import Det3DDataSample
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..datasets.scenes import TrainingScenes
from ..files import written_whole
from ..io import Labels, write_labels
from ..structures import box_tensor, one_class_each
from ..visualization import Panel, write_picture


def _colors(points: np.ndarray) -> np.ndarray | None:
    """Pipelines shift and scale colours, so they are stretched back over the whole range."""
    if points.shape[1] < 6:
        return None
    rgb = points[:, -3:]
    return (rgb - rgb.min()) / max(np.ptp(rgb), 1e-6)


def _found(sample: Det3DDataSample, classes: Sequence[str]) -> Panel:
    if "pred_pts_seg" in sample:
        return Panel("Found", classes, point_labels=sample.pred_pts_seg.pts_semantic_mask.numpy())
    found = sample.pred_instances_3d
    boxes, scores = box_tensor(found.bboxes_3d), found.scores_3d.float()
    best = one_class_each(boxes, scores)
    return Panel(
        "Found", classes, *(part[best].numpy() for part in (boxes, found.labels_3d, scores))
    )


def _true(sample: Det3DDataSample, classes: Sequence[str]) -> list[Panel]:
    truth = sample.get("eval_ann_info") or {}
    if "pred_pts_seg" in sample:
        labels = truth.get("pts_semantic_mask")
        return [] if labels is None else [Panel("True", classes, point_labels=labels)]
    if len(truth.get("gt_labels_3d", ())) == 0:
        return []
    return [
        Panel("True", classes, box_tensor(truth["gt_bboxes_3d"]).numpy(), truth["gt_labels_3d"])
    ]


def _is_about_points(sample: Any) -> bool:
    return isinstance(sample, Det3DDataSample) and "lidar_path" in sample


@HOOKS.register_module()
class PictureHook(Hook):
    """Draws the first `count` scenes, or all if it is None, as the model saw them.

    Each shows the boxes that score over `score_thr`, or the points' classes, beside the true ones.
    `folder` is relative to the work directory.
    """

    def __init__(
        self, count: int | None = 1, score_thr: float = 0.35, folder: str = "pictures"
    ) -> None:
        self.count = count
        self.score_thr = score_thr
        self.folder = folder
        self._drawn = 0

    def _before_epoch(self, runner: Runner, mode: str = "train") -> None:
        self._drawn = 0

    def _after_iter(
        self,
        runner: Runner,
        batch_idx: int,
        data_batch: Any = None,
        outputs: Any = None,
        mode: str = "train",
    ) -> None:
        if mode == "train" or not (self.count is None or is_main_process()):
            return
        for points, sample in zip(data_batch["inputs"]["points"], outputs, strict=True):
            if self._drawn == self.count or not _is_about_points(sample):
                return
            classes = getattr(runner, f"{mode}_dataloader").dataset.metainfo["classes"]
            sample, values = sample.cpu(), points.cpu().numpy()
            panels = [_found(sample, classes).above(self.score_thr), *_true(sample, classes)]
            path = Path(runner.work_dir, self.folder, f"{Path(sample.lidar_path).stem}.png")
            scale = TrainingScenes(**runner.cfg.get("training_scenes", {})).scale
            write_picture(path, values[:, :3], _colors(values), panels, scale)
            runner.logger.info(f"Wrote {path}")
            self._drawn += 1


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
        infos = (dataset.get_data_info(number) for number in range(len(dataset)))
        self._wanted = self.folder is not None or not any(map(_has_labels, infos))

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        folder = Path(runner.work_dir, self.folder or "predictions")
        for sample in filter(_is_about_points, outputs if self._wanted else ()):
            scan, classes = (
                Path(sample.lidar_path),
                runner.test_dataloader.dataset.metainfo["classes"],
            )
            found = _found(sample.cpu(), classes)
            if found.scores is not None:
                labels = Labels(found.boxes, [classes[label] for label in found.labels])
                write_labels(folder / f"{scan.stem}.json", scan, labels, found.scores)
            elif found.point_labels is not None:
                with written_whole(folder / f"{scan.stem}.npy") as path, path.open("wb") as file:
                    np.save(file, found.point_labels)
            if batch_idx == 0:
                runner.logger.info(f"Saving predictions in {folder}")


def _has_labels(info: dict[str, Any]) -> bool:
    truth = info.get("eval_ann_info")
    if truth is not None and "gt_labels_3d" in truth:
        return len(truth["gt_labels_3d"]) > 0
    return "pts_semantic_mask_path" in info and "instances" not in info
