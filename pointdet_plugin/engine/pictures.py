"""Draws what a model finds, during validation and testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmdet3d.registry import HOOKS
from mmdet3d.structures import Det3DDataSample
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..io.outputs import OutputFolder
from ..scans import ModelInput
from ..structures import box_tensor
from ..visualization import Panel, write_picture
from .predictions import check_outputs, found_in, is_about_points


def _colors(points: np.ndarray) -> np.ndarray | None:
    """Pipelines shift and scale colours, so they are stretched back over the whole range."""
    if points.shape[1] < 6:
        return None
    rgb = points[:, -3:]
    return (rgb - rgb.min()) / max(np.ptp(rgb), 1e-6)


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


@HOOKS.register_module()
class PictureHook(Hook):
    """Draws the first `count` scenes, or all if it is None, as the model saw them.

    Each shows the boxes that score over `score_thr`, or the points' classes, beside the true ones.
    `folder` is relative to the work directory.
    """

    _outputs: OutputFolder

    def __init__(
        self, count: int | None = 1, score_thr: float = 0.35, folder: str = "pictures"
    ) -> None:
        self.count = count
        self.score_thr = score_thr
        self.folder = folder
        self._drawn = 0

    def _before_epoch(self, runner: Runner, mode: str = "train") -> None:
        self._drawn = 0
        self._outputs = OutputFolder(Path(runner.work_dir, self.folder))
        if mode == "test" and self.count is None:
            check_outputs(self._outputs, runner.test_dataloader.dataset, ".png")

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
            if self._drawn == self.count or not is_about_points(sample):
                return
            classes = getattr(runner, f"{mode}_dataloader").dataset.metainfo["classes"]
            sample, values = sample.to("cpu"), points.cpu().numpy()
            found = found_in(sample, classes).above(self.score_thr)
            panels, scan = [found, *_true(sample, classes)], Path(sample.lidar_path)
            scale = ModelInput(**runner.cfg.get("training_scenes", {})).scale
            try:
                with self._outputs.write(name := f"{scan.stem}.png", scan) as path:
                    write_picture(path, values[:, :3], _colors(values), panels, scale)
                runner.logger.info(f"Wrote {self._outputs.folder / name}")
            except FileExistsError as error:  # a picture is no reason to stop a run
                runner.logger.warning(f"No picture was drawn of {error}")
            self._drawn += 1
