"""A config's test pipeline, turned to points that are already in memory."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mmdet3d.registry import DATASETS, TRANSFORMS
from mmdet3d.structures import Box3DMode, DepthInstance3DBoxes
from mmengine.dataset import Compose, pseudo_collate

from ..datasets.transforms import LoadScan

LOADERS = ("LoadScan", "LoadPointsFromFile")
SAMPLERS = ("SeededPointSample", "RandomPointSample", "PointSample", "IndoorPointSample")
# These need labels or a data set's matrices, or stand for test-time augmentation.
LEFT_OUT = (
    "LoadAnnotations3D",
    "PointSegClassMapping",
    "GlobalAlignment",
    "GlobalRotScaleTrans",
    "PointShuffle",
    "RandomFlip3D",
    "Pack3DDetInputs",
)


def innermost(dataset: Any) -> Any:
    """The config of the data set inside any wrappers."""
    while "pipeline" not in dataset and ("dataset" in dataset or "datasets" in dataset):
        dataset = dataset["dataset"] if "dataset" in dataset else dataset["datasets"][0]
    return dataset


def class_names(dataset: Any, stored: Any = None) -> tuple[str, ...]:
    """The classes that a checkpoint has `stored`, or else those of a data set's config."""
    for metainfo in (stored, dataset.get("metainfo")):
        if metainfo and "classes" in metainfo:
            return tuple(map(str, metainfo["classes"]))
    kind = DATASETS.module_dict.get(str(dataset["type"]).removeprefix("mmdet3d."))
    if "classes" not in getattr(kind, "METAINFO", {}):
        raise ValueError("it does not name its classes")
    return tuple(kind.METAINFO["classes"])


def _flattened(steps: Sequence[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for step in steps:
        kind = str(step["type"]).removeprefix("mmdet3d.")
        if kind == "MultiScaleFlipAug3D":
            yield from _flattened(step["transforms"])
        else:
            yield kind, dict(step)


def kept_steps(dataset: Any) -> list[dict[str, Any]]:
    steps = _flattened(dataset["pipeline"])
    return [step for kind, step in steps if kind not in (*LOADERS, *SAMPLERS, *LEFT_OUT)]


class _LoadArray(LoadScan):
    def _load_points(self, pts_filename: Any) -> np.ndarray:
        return pts_filename


class ScanPipeline:
    """Prepares (N, 6) points as a batch of one. Sampling is left to the caller."""

    def __init__(self, dataset: Any) -> None:
        steps = list(_flattened(dataset["pipeline"]))
        loader = next((step for kind, step in steps if kind in LOADERS), None)
        if loader is None or loader["coord_type"] != "DEPTH":
            raise ValueError("its model is not for indoor point clouds")
        used = loader.get("use_dim", 3)
        self.columns = list(range(used)) if isinstance(used, int) else list(used)
        if max(self.columns) >= 6:
            raise ValueError("its model takes more than xyz and colour")
        counts = [step["num_points"] for kind, step in steps if kind in SAMPLERS]
        self.num_points: int | None = counts[-1] if counts else dataset.get("num_points")
        self.uses_color = max(self.columns) >= 3
        flags = {name: loader.get(name, False) for name in ("shift_height", "use_color")}
        self._load = _LoadArray("DEPTH", load_dim=6, use_dim=self.columns, **flags)
        pack = {"type": "Pack3DDetInputs", "keys": ["points"]}
        self._steps = Compose([TRANSFORMS.build(step) for step in (*kept_steps(dataset), pack)])

    def __call__(self, points: np.ndarray) -> dict[str, Any]:
        loaded = self._load({"lidar_points": {"lidar_path": points}})["points"]
        sample = {"box_type_3d": DepthInstance3DBoxes, "box_mode_3d": Box3DMode.DEPTH}
        return pseudo_collate([self._steps(sample | {"points": loaded})])
