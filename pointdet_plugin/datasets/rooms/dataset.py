"""Datasets that generate their own rooms and objects."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from matplotlib import colormaps
from mmdet3d.datasets import Seg3DDataset
from mmdet3d.registry import DATASETS
from mmengine.logging import print_log

from ..layout import write_split
from ..objects import ObjectDataset
from ..scans import PREFIXES, ScansDataset
from .furniture import CLASSES
from .generator import POINT_CLASSES, generate_object, generate_room

GENERATOR_VERSION = 2  # raise it whenever a seed would give other rooms


def _ensure_rooms(
    data_root: str, num_rooms: int, seed: int, num_points: int, oriented: bool, single_views: bool
) -> dict[str, Any]:
    """Write the rooms unless they exist, and give the dataset arguments that find them.

    The folder's name holds every setting, so rooms made with other settings are never reused.
    """
    kind = ("oriented" if oriented else "aligned") + "_views" * single_views
    folder = Path(data_root, f"v{GENERATOR_VERSION}_{kind}_{num_rooms}x{num_points}_seed{seed}")
    info_file = folder / "infos.pkl"
    if not info_file.exists():
        print_log(f"Generating {num_rooms} rooms in {folder}", logger="current")
        rooms = (
            (f"room_{n:05d}", generate_room((seed, n), num_points, oriented, single_views))
            for n in range(num_rooms)
        )
        write_split(info_file, rooms, CLASSES)
    return {"data_root": str(folder), "ann_file": info_file.name, "data_prefix": PREFIXES}


@DATASETS.register_module()
class GeneratedRoomsDataset(ScansDataset):
    """Writes its rooms under `data_root` on first use. Different seeds share no room."""

    METAINFO = {"classes": CLASSES}  # noqa: RUF012  (an instance reads its own)

    def __init__(
        self,
        data_root: str,
        num_rooms: int,
        seed: int,
        num_points: int = 20000,
        oriented: bool = False,
        single_views: bool = False,
        **kwargs: Any,
    ) -> None:
        files = _ensure_rooms(data_root, num_rooms, seed, num_points, oriented, single_views)
        super().__init__(**files, oriented=oriented, **kwargs)


@DATASETS.register_module()
class GeneratedRoomsSegDataset(Seg3DDataset):
    """The same rooms, with a class for each point."""

    METAINFO: ClassVar = {
        "classes": POINT_CLASSES,
        "palette": colormaps["tab20"](range(len(POINT_CLASSES)), bytes=True)[:, :3].tolist(),
        "seg_valid_class_ids": tuple(range(len(POINT_CLASSES))),
        "seg_all_class_ids": tuple(range(len(POINT_CLASSES))),
    }

    def __init__(
        self,
        data_root: str,
        num_rooms: int,
        seed: int,
        num_points: int = 20000,
        oriented: bool = True,
        single_views: bool = False,
        metainfo: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        files = _ensure_rooms(data_root, num_rooms, seed, num_points, oriented, single_views)
        super().__init__(**files, metainfo={"classes": POINT_CLASSES, **(metainfo or {})}, **kwargs)

    def get_seg_label_mapping(self, metainfo: dict[str, Any]) -> np.ndarray:
        """Number the chosen classes in order, and ignore the others."""
        return np.array([self.label_mapping[label] for label in range(len(POINT_CLASSES))])


@DATASETS.register_module()
class GeneratedObjectsDataset(ObjectDataset):
    """Single pieces of furniture, each class in turn. Different seeds share no object."""

    METAINFO: ClassVar = {"classes": CLASSES}

    def __init__(self, num_objects: int, seed: int, **kwargs: Any) -> None:
        self.num_objects = num_objects
        self.seed = seed
        super().__init__(**kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        class_count = len(self.metainfo["classes"])
        return [{"number": n, "gt_label": n % class_count} for n in range(self.num_objects)]

    def read_points(self, info: dict[str, Any]) -> np.ndarray:
        kind = CLASSES.index(self.metainfo["classes"][info["gt_label"]])
        return generate_object((self.seed, info["number"]), kind, self.num_points)
