"""The stock ScanNet segmentation test pipeline scores against raw NYU40 ids, not classes."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from mmdet3d.datasets import ScanNetSegDataset, Seg3DDataset
from mmdet3d.datasets.s3dis_dataset import _S3DISSegDataset
from mmdet3d.datasets.transforms import LoadAnnotations3D, PointSegClassMapping


def _with_mapped_labels(initialise: Callable[..., None]) -> Callable[..., None]:
    @wraps(initialise)
    def wrapper(self: Seg3DDataset, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        steps = self.pipeline.transforms
        if not self.test_mode or any(isinstance(step, PointSegClassMapping) for step in steps):
            return
        for position, step in enumerate(steps):
            if isinstance(step, LoadAnnotations3D) and step.with_seg_3d:
                steps.insert(position + 1, PointSegClassMapping())
                return

    return wrapper


def install() -> None:
    for dataset in (ScanNetSegDataset, _S3DISSegDataset):
        dataset.__init__ = _with_mapped_labels(dataset.__init__)
