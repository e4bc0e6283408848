"""A dataset that generates its own rooms."""

from pathlib import Path
from typing import Any, ClassVar

import torch
from mmdet3d.datasets import Det3DDataset
from mmdet3d.registry import DATASETS
from mmengine.logging import print_log

from ...structures import depth_boxes
from ..layout import write_split
from .furniture import CLASSES
from .generator import generate_room

GENERATOR_VERSION = 1  # raise it whenever a seed would give other rooms


@DATASETS.register_module()
class GeneratedRoomsDataset(Det3DDataset):
    """Writes its rooms under `data_root` on first use. Different seeds share no room.

    The folder's name holds every setting, so rooms made with other settings are never reused.
    """

    METAINFO: ClassVar = {"classes": CLASSES}

    def __init__(
        self,
        data_root: str,
        num_rooms: int,
        seed: int,
        num_points: int = 20000,
        oriented: bool = False,
        **kwargs: Any,
    ) -> None:
        self.oriented = oriented
        kind = "oriented" if oriented else "aligned"
        folder = Path(data_root, f"v{GENERATOR_VERSION}_{kind}_{num_rooms}x{num_points}_seed{seed}")
        info_file = folder / "infos.pkl"
        if not info_file.exists():
            print_log(f"Generating {num_rooms} rooms in {folder}", logger="current")
            rooms = (
                (f"room_{number:05d}", *generate_room((seed, number), num_points, oriented))
                for number in range(num_rooms)
            )
            write_split(info_file, rooms, CLASSES)
        super().__init__(
            data_root=str(folder),
            ann_file=info_file.name,
            data_prefix={"pts": "points"},
            box_type_3d="Depth",
            **kwargs,
        )

    def parse_ann_info(self, info: dict[str, Any]) -> dict[str, Any]:
        annotations = self._remove_dontcare(super().parse_ann_info(info))  # no room is empty
        boxes = torch.from_numpy(annotations["gt_bboxes_3d"])
        return annotations | {"gt_bboxes_3d": depth_boxes(boxes, self.oriented)}
