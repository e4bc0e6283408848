"""With a subset of its classes, an indoor dataset keeps the other boxes under label -1.

Losses and metrics then read -1 as the last class.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from mmdet3d.datasets import Det3DDataset, ScanNetDataset, SUNRGBDDataset

Parser = Callable[[Det3DDataset, dict[str, Any]], dict[str, Any]]


def _without_other_classes(parse: Parser) -> Parser:
    @wraps(parse)
    def parse_ann_info(self: Det3DDataset, info: dict[str, Any]) -> dict[str, Any]:
        annotations = parse(self, info)
        if (annotations["gt_labels_3d"] < 0).any():
            annotations = self._remove_dontcare(annotations)
        return annotations

    return parse_ann_info


def install() -> None:
    for dataset in (ScanNetDataset, SUNRGBDDataset):
        dataset.parse_ann_info = _without_other_classes(dataset.parse_ann_info)
