"""The indoor segmentation datasets demand `scene_idxs`, and the stock ScanNet config's is wrong.

It already starts with `data_root`, which the dataset joins to it again.
"""

import os
from typing import Any

import numpy as np
from mmdet3d.datasets import ScanNetSegDataset, Seg3DDataset
from mmdet3d.datasets.s3dis_dataset import _S3DISSegDataset


def _get_scene_idxs(self: Seg3DDataset, scene_idxs: Any) -> np.ndarray:
    """With None, every scene is used once."""
    if isinstance(scene_idxs, str) and not os.path.exists(os.path.join(self.data_root, scene_idxs)):
        roots = (
            os.path.join(self.data_root, ""),
            "data/scannet/",
        )  # the second, if it was overridden
        scene_idxs = scene_idxs.removeprefix(roots[0]).removeprefix(roots[1])
    return Seg3DDataset.get_scene_idxs(self, scene_idxs)


def install() -> None:
    for dataset in (ScanNetSegDataset, _S3DISSegDataset):
        dataset.get_scene_idxs = _get_scene_idxs
