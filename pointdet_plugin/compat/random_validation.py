"""Stock test pipelines sample points at random, so no two evaluations of a run agree.

Each scene gets a seed from the run's, so scores can still be averaged over seeds.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import torch
from mmdet3d.datasets import ScanNetDataset, SUNRGBDDataset


def _seeded_by_scene(prepare: Callable[[Any, int], Any]) -> Callable[[Any, int], Any]:
    @wraps(prepare)
    def prepare_data(self: Any, index: int) -> Any:
        if not self.test_mode:
            return prepare(self, index)
        state = np.random.get_state()
        np.random.seed((self._run_seed * len(self) + index % len(self)) % 2**32)
        try:
            return prepare(self, index)
        finally:
            np.random.set_state(state)

    return prepare_data


def _noting_seed(initialise: Callable[..., None]) -> Callable[..., None]:
    @wraps(initialise)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> None:
        self._run_seed = torch.initial_seed()  # a runner seeds PyTorch before it builds anything
        initialise(self, *args, **kwargs)

    return wrapper


def install() -> None:
    for dataset in (ScanNetDataset, SUNRGBDDataset):
        dataset.__init__ = _noting_seed(dataset.__init__)
        dataset.prepare_data = _seeded_by_scene(dataset.prepare_data)
