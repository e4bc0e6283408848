"""An unknown class name raises "x not in tuple", and a label out of range a bare KeyError."""

from functools import wraps
from typing import Any

from mmdet3d.datasets import Det3DDataset


def install() -> None:
    initialise, parse = Det3DDataset.__init__, Det3DDataset.parse_ann_info

    @wraps(initialise)
    def with_known_classes(self: Det3DDataset, *args: Any, **kwargs: Any) -> None:
        metainfo = kwargs.get("metainfo", args[2] if len(args) > 2 else None) or {}
        known = self.METAINFO.get("classes", ())
        if unknown := [name for name in metainfo.get("classes", ()) if name not in known]:
            raise ValueError(
                f"metainfo.classes names {unknown}, but {type(self).__name__} has only {known}. "
                "For classes of your own, see `pointdet create-data custom`"
            )
        initialise(self, *args, **kwargs)

    @wraps(parse)
    def with_known_labels(self: Det3DDataset, info: dict[str, Any]) -> Any:
        for instance in info["instances"]:
            if (label := instance.get("bbox_label_3d", -1)) not in self.label_mapping:
                raise ValueError(
                    f"{self.ann_file} gives {info.get('lidar_points', {}).get('lidar_path')} a box "
                    f"of label {label}, but {type(self).__name__} has only "
                    f"{len(self.METAINFO['classes'])} classes: check its type and ann_file"
                )
        return parse(self, info)

    Det3DDataset.__init__, Det3DDataset.parse_ann_info = with_known_classes, with_known_labels
