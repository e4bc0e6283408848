"""`IndoorMetric` gives a NaN mAP when a class has predictions and no true box."""

from importlib import import_module
from typing import Any


def install() -> None:
    module: Any = import_module("mmdet3d.evaluation.functional.indoor_eval")
    evaluate = module.eval_map_recall

    def without_absent_classes(pred: dict, gt: dict, ovthresh: Any = None) -> Any:
        present = {label: scenes for label, scenes in gt.items() if any(scenes.values())}
        return evaluate(pred, present, ovthresh)

    module.eval_map_recall = without_absent_classes
