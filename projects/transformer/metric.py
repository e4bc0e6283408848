"""The share of sentences with every word right."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from mmdet3d.registry import METRICS
from mmengine.evaluator import BaseMetric

from .data import UNKNOWN


@METRICS.register_module()
class SentenceAccuracy(BaseMetric):
    default_prefix = ""

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, list[int]]]) -> None:
        for sample in data_samples:
            self.results.append(sample["found"] == sample["true"] and UNKNOWN not in sample["true"])

    def compute_metrics(self, results: list[bool]) -> dict[str, float]:
        return {"accuracy": fmean(results)}
