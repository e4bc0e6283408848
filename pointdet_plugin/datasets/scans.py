"""The dataset for scans with boxes of any classes."""

from pathlib import Path
from typing import Any

import mmengine
import numpy as np
import torch
from mmdet3d.datasets import Det3DDataset
from mmdet3d.registry import DATASETS

from ..checkpoints.versions import check_version
from ..ops.boxes import aligned_hull
from ..structures import depth_boxes

PREFIXES = {
    "pts": "points",
    "pts_semantic_mask": "semantic_mask",
    "pts_instance_mask": "instance_mask",
}


def _stored_classes(info_file: Path) -> tuple[str, ...]:
    stored = mmengine.load(info_file)["metainfo"]
    check_version(info_file, stored)
    return tuple(sorted(stored["categories"], key=stored["categories"].get))


@DATASETS.register_module()
class ScansDataset(Det3DDataset):
    """Reads what `create-data custom` writes. The classes are the info file's.

    `metainfo=dict(classes=[...])` takes some of them, in any order.
    """

    METAINFO: dict[str, Any] = {}  # noqa: RUF012  (an instance reads its own)

    def __init__(
        self,
        data_root: str,
        ann_file: str,
        oriented: bool = True,
        metainfo: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.oriented = oriented
        info_file, metainfo = Path(data_root, ann_file), dict(metainfo or {})
        # mmdet3d's inference builds a lazy dataset for its classes, where the data may not be.
        is_absent = kwargs.get("lazy_init") and not info_file.exists()
        if not self.METAINFO.get("classes"):
            known = is_absent and metainfo.get("classes")
            self.METAINFO = {"classes": known or _stored_classes(info_file)}
        kwargs = {"data_prefix": PREFIXES, "box_type_3d": "Depth"} | kwargs
        super().__init__(data_root, ann_file, self.METAINFO | metainfo, **kwargs)

    def parse_data_info(self, info: dict[str, Any]) -> dict[str, Any]:
        for mask in ("pts_semantic_mask", "pts_instance_mask"):
            if f"{mask}_path" in info:
                info[f"{mask}_path"] = str(Path(self.data_prefix[mask], info[f"{mask}_path"]))
        return super().parse_data_info(info)

    def parse_ann_info(self, info: dict[str, Any]) -> dict[str, Any]:
        nothing = {"gt_bboxes_3d": np.zeros((0, 7), "f4"), "gt_labels_3d": np.zeros(0, "i8")}
        annotations = self._remove_dontcare(super().parse_ann_info(info) or nothing)
        stored = torch.from_numpy(annotations["gt_bboxes_3d"])
        # Without `oriented` the yaw is ignored, and earlier releases stored right angles in it.
        boxes = depth_boxes(stored if self.oriented else aligned_hull(stored), self.oriented)
        return {"gt_bboxes_3d": boxes, "gt_labels_3d": annotations["gt_labels_3d"]}
