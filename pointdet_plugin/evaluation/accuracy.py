"""The classification metric."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmdet3d.registry import METRICS
from mmengine.evaluator import BaseMetric


@METRICS.register_module()
class PointClsMetric(BaseMetric):
    """`accuracy` over all objects, and `class_accuracy`: its mean over the classes that occur."""

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.results += [(sample["gt_label"], int(sample["pred_label"])) for sample in data_samples]

    def compute_metrics(self, results: list[tuple[int, int]]) -> dict[str, float]:
        true, predicted = np.array(results).T
        right = true == predicted
        by_class = [right[true == label].mean() for label in np.unique(true)]
        return {"accuracy": float(right.mean()), "class_accuracy": float(np.mean(by_class))}
