"""The detection metric for indoor data sets."""

import logging
from statistics import fmean
from typing import Any

import torch
from mmdet3d.evaluation import IndoorMetric
from mmdet3d.registry import METRICS
from mmengine.logging import print_log
from terminaltables import AsciiTable

from ..structures import box_tensor
from .average_precision import Scene, evaluate


def _scene(truth: dict[str, Any], found: dict[str, Any]) -> Scene:
    return Scene(
        box_tensor(found["bboxes_3d"]),
        found["scores_3d"].float(),
        found["labels_3d"],
        box_tensor(truth["gt_bboxes_3d"]),
        torch.as_tensor(truth["gt_labels_3d"]),
    )


@METRICS.register_module()
class IndoorAPMetric(IndoorMetric):
    """`IndoorMetric`'s figures under the same keys, vectorised.

    A class with no true box is named and left out of the means.
    """

    def compute_metrics(self, results: list[tuple[Any, Any]]) -> dict[str, float]:
        classes = self.dataset_meta["classes"]
        if not any(truth and len(truth["gt_labels_3d"]) for truth, _ in results):
            message = (
                "There is no true box to score against. If there are labels, set test_mode=True."
            )
            print_log(message, logger="current", level=logging.WARNING)
            return {}
        by_threshold = evaluate([_scene(*result) for result in results], self.iou_thr)
        present = list(by_threshold[self.iou_thr[0]])
        if absent := [name for label, name in enumerate(classes) if label not in present]:
            message = f"Left out of the means, because they have no true box: {', '.join(absent)}"
            print_log(message, logger="current", level=logging.WARNING)

        names = [classes[label] for label in present]
        metrics, columns = {}, [["classes", *names, "Overall"]]
        for threshold, by_class in by_threshold.items():
            precisions, recalls = zip(*by_class.values(), strict=True)
            for key, title, values in (("AP", "AP", precisions), ("rec", "AR", recalls)):
                for name, value in zip(names, values, strict=True):
                    metrics[f"{name}_{key}_{threshold:.2f}"] = value
                metrics[f"m{title}_{threshold:.2f}"] = fmean(values)
                cells = [f"{value:.4f}" for value in (*values, fmean(values))]
                columns.append([f"{title}_{threshold:.2f}", *cells])

        table = AsciiTable(list(zip(*columns, strict=True)))
        table.inner_footing_row_border = True
        print_log(f"\n{table.table}", logger="current")
        return metrics
