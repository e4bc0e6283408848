"""Datasets that generate their own rooms and objects."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from matplotlib import colormaps
from mmdet3d.datasets import Seg3DDataset
from mmdet3d.registry import DATASETS
from mmengine.logging import print_log

from ..synthesis.furniture import CLASSES
from ..synthesis.generator import POINT_CLASSES, generate_object, generate_room
from .layout import write_split
from .objects import ObjectDataset
from .scans import PREFIXES, ScansDataset

GENERATOR_VERSION = 2  # raise it whenever a seed would give other rooms


class _GeneratesRooms:
    """Writes a dataset's rooms when it first lists them."""

    def _plan_rooms(
        self, data_root: str, count: int, seed: int, points: int, oriented: bool, single_views: bool
    ) -> dict[str, Any]:
        """The dataset arguments that find them.

        The folder's name holds every setting, so rooms made with other settings are never reused.
        """
        kind = ("oriented" if oriented else "aligned") + "_views" * single_views
        folder = Path(data_root, f"v{GENERATOR_VERSION}_{kind}_{count}x{points}_seed{seed}")
        self._info_file = folder / "infos.pkl"
        self._rooms = [((seed, n), points, oriented, single_views) for n in range(count)]
        return {"data_root": str(folder), "ann_file": "infos.pkl", "data_prefix": PREFIXES}

    def load_data_list(self) -> list[dict[str, Any]]:
        if not self._info_file.exists():
            print_log(f"Generating {len(self._rooms)} rooms in {self._info_file.parent}", "current")
            rooms = ((f"room_{n:05d}", generate_room(*room)) for n, room in enumerate(self._rooms))
            write_split(self._info_file, rooms, CLASSES)
        return super().load_data_list()  # type: ignore[misc]


@DATASETS.register_module()
class GeneratedRoomsDataset(_GeneratesRooms, ScansDataset):
    """Writes its rooms under `data_root` on first use. Different seeds share no room."""

    METAINFO = {"classes": CLASSES}  # noqa: RUF012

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
        files = self._plan_rooms(data_root, num_rooms, seed, num_points, oriented, single_views)
        super().__init__(**files, oriented=oriented, **kwargs)


@DATASETS.register_module()
class GeneratedRoomsSegDataset(_GeneratesRooms, Seg3DDataset):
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
        files = self._plan_rooms(data_root, num_rooms, seed, num_points, oriented, single_views)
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
