"""Stock test pipelines sample points at random, so no two evaluations agree."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from mmdet3d.datasets import ScanNetDataset, SUNRGBDDataset


def _seeded_by_scene(prepare: Callable[[Any, int], Any]) -> Callable[[Any, int], Any]:
    @wraps(prepare)
    def prepare_data(self: Any, index: int) -> Any:
        if not self.test_mode:
            return prepare(self, index)
        state = np.random.get_state()
        np.random.seed(index % len(self))
        try:
            return prepare(self, index)
        finally:
            np.random.set_state(state)

    return prepare_data


def install() -> None:
    for dataset in (ScanNetDataset, SUNRGBDDataset):
        dataset.prepare_data = _seeded_by_scene(dataset.prepare_data)
