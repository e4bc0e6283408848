"""ModelNet40, in either of the two forms in which it is passed around as points."""

from itertools import islice
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from mmdet3d.registry import DATASETS

from .objects import ObjectDataset


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


@DATASETS.register_module()
class ModelNetDataset(ObjectDataset):
    """Reads the folder `modelnet40_normal_resampled` (text) or `modelnet40_ply_hdf5_2048` (HDF5).

    Args:
        split: "train" or "test".
        use_normals: Give six values a point, not three.
    """

    def __init__(self, data_root: str, split: str, use_normals: bool = True, **kwargs: Any) -> None:
        if "classes" in (kwargs.get("metainfo") or {}):
            raise ValueError("ModelNetDataset takes no subset of its classes")
        self.split = split
        self.use_normals = use_normals
        super().__init__(data_root=data_root, **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        root = Path(self.data_root)
        text_list, hdf5_list = (
            root / f"modelnet40_{self.split}.txt",
            root / f"{self.split}_files.txt",
        )
        if text_list.exists():
            self._metainfo["classes"] = tuple(_lines(root / "modelnet40_shape_names.txt"))
            return [self._text_entry(root, name) for name in _lines(text_list)]
        if hdf5_list.exists():
            self._metainfo["classes"] = tuple(_lines(root / "shape_names.txt"))
            # The list gives each file's path on its authors' machine.
            files = [root / Path(line).name for line in _lines(hdf5_list)]
            return [entry for file in files for entry in self._hdf5_entries(file)]
        raise FileNotFoundError(f"{root} holds neither {text_list.name} nor {hdf5_list.name}")

    def read_points(self, info: dict[str, Any]) -> np.ndarray:
        path, width = info["lidar_path"], 6 if self.use_normals else 3
        try:
            if "row" in info:
                with h5py.File(path) as file:
                    parts = ("data", "normal")[: width // 3]
                    points = np.hstack([file[part][info["row"]] for part in parts])
            else:
                with open(path, encoding="utf-8-sig") as text:
                    rows = islice(filter(str.strip, text), self.num_points)
                    points = np.loadtxt(rows, delimiter=",", comments=None, ndmin=2)
        except (KeyError, ValueError) as error:
            raise ValueError(f"{path} cannot be read as {width} values a point: {error}") from error
        if len(points) == 0 or points.shape[1] not in (width, 6) or not np.isfinite(points).all():
            raise ValueError(f"{path} must hold points of {width} finite values")
        return points[:, :width]

    def _text_entry(self, root: Path, name: str) -> dict[str, Any]:
        kind = name.rpartition("_")[0]  # as in night_stand_0001
        if kind not in self._metainfo["classes"]:
            raise ValueError(
                f"{name!r}, in the {self.split} list, is of no class in the shape names"
            )
        label = self._metainfo["classes"].index(kind)
        return {"lidar_path": str(root / kind / f"{name}.txt"), "gt_label": label}

    def _hdf5_entries(self, path: Path) -> list[dict[str, Any]]:
        with h5py.File(path) as file:
            labels = file["label"][:].ravel().tolist()
        return [
            {"lidar_path": str(path), "row": row, "gt_label": label}
            for row, label in enumerate(labels)
        ]
