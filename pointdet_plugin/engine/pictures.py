"""Draws what a detector finds, during validation and testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmdet3d.registry import HOOKS
from mmdet3d.structures import Det3DDataSample
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..ops import nms_3d
from ..structures import box_tensor
from ..visualization import Panel, write_picture

SAME_OBJECT_IOU = 0.5  # of the classes guessed for one object, only the best is drawn


def _colors(points: np.ndarray) -> np.ndarray | None:
    """Pipelines shift and scale colours, so they are stretched back over the whole range."""
    if points.shape[1] < 6:
        return None
    rgb = points[:, -3:]
    return (rgb - rgb.min()) / max(np.ptp(rgb), 1e-6)


@HOOKS.register_module()
class PictureHook(Hook):
    """Writes the first `count` scenes to `pictures/` in the work directory, as the model saw them.

    Each shows the boxes that score over `score_thr`, beside the true ones.
    """

    def __init__(self, count: int = 1, score_thr: float = 0.35) -> None:
        self.count = count
        self.score_thr = score_thr
        self._left = count

    def _before_epoch(self, runner: Runner, mode: str = "train") -> None:
        self._left = self.count

    @master_only
    def _after_iter(
        self,
        runner: Runner,
        batch_idx: int,
        data_batch: Any = None,
        outputs: Any = None,
        mode: str = "train",
    ) -> None:
        if mode == "train":
            return
        classes = getattr(runner, f"{mode}_dataloader").dataset.metainfo["classes"]
        for points, sample in zip(
            data_batch["inputs"]["points"], outputs[: self._left], strict=False
        ):
            path = Path(runner.work_dir, "pictures", f"{Path(sample.lidar_path).stem}.png")
            values = points.cpu().numpy()
            write_picture(path, values[:, :3], _colors(values), self._panels(sample, classes))
            runner.logger.info(f"Wrote {path}")
            self._left -= 1

    def _panels(self, sample: Det3DDataSample, classes: Sequence[str]) -> list[Panel]:
        found = sample.pred_instances_3d.to("cpu")
        sure = nms_3d(box_tensor(found.bboxes_3d), found.scores_3d, SAME_OBJECT_IOU)
        sure = sure[found.scores_3d[sure] > self.score_thr]
        labels, scores = found.labels_3d[sure].numpy(), found.scores_3d[sure].tolist()
        captions = [f"{classes[n]} {score:.2f}" for n, score in zip(labels, scores, strict=True)]
        panels = [Panel("Found", box_tensor(found.bboxes_3d)[sure].numpy(), labels, captions)]
        if truth := sample.get("eval_ann_info"):
            boxes, labels = box_tensor(truth["gt_bboxes_3d"]).numpy(), truth["gt_labels_3d"]
            panels.append(Panel("True", boxes, labels, [classes[n] for n in labels]))
        return panels
