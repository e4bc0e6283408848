"""Indoor datasets mislabel their data when given a subset of their classes.

Detection keeps the other boxes under label -1, which losses and metrics read as the last class.
Segmentation keeps the numbering of the full set.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from mmdet3d.datasets import (
    Det3DDataset,
    ScanNetDataset,
    ScanNetSegDataset,
    Seg3DDataset,
    SUNRGBDDataset,
)
from mmdet3d.datasets.s3dis_dataset import _S3DISSegDataset

Parser = Callable[[Det3DDataset, dict[str, Any]], dict[str, Any]]


def _without_other_classes(parse: Parser) -> Parser:
    @wraps(parse)
    def parse_ann_info(self: Det3DDataset, info: dict[str, Any]) -> dict[str, Any]:
        annotations = parse(self, info)
        if (annotations["gt_labels_3d"] < 0).any():
            annotations = self._remove_dontcare(annotations)
        return annotations

    return parse_ann_info


def _seg_label_mapping(self: Seg3DDataset, metainfo: dict[str, Any]) -> np.ndarray:
    """The table from the ids in the files to labels."""
    table = Seg3DDataset.get_seg_label_mapping(self, metainfo)
    chosen_ids = list(metainfo["seg_valid_class_ids"])
    if chosen_ids != list(self.METAINFO["seg_valid_class_ids"]):
        table[:] = self.ignore_index
        table[chosen_ids] = range(len(chosen_ids))
    return table


def install() -> None:
    for dataset in (ScanNetDataset, SUNRGBDDataset):
        dataset.parse_ann_info = _without_other_classes(dataset.parse_ann_info)
    for dataset in (ScanNetSegDataset, _S3DISSegDataset):
        dataset.get_seg_label_mapping = _seg_label_mapping
