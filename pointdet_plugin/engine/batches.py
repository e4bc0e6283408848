"""Loads training batches so that each depends on its place in the run alone."""

import random
import signal
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

Place = tuple[int, ...]  # such as the run's seed, the rank, the epoch and the batch


def reseed(place: Place, gpus: bool = False) -> None:
    seed = int(np.random.SeedSequence(place).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if gpus and torch.cuda.is_available():
        torch.cuda.manual_seed(seed)


class _SeededDataset(Dataset):
    def __init__(self, loader: DataLoader) -> None:
        self.samples, self.collate = loader.dataset, loader.collate_fn

    def __getitem__(self, order: tuple[Place, list[int]]) -> Any:
        reseed(order[0])
        return self.collate([self.samples[index] for index in order[1]])


def _identity(batch: Any) -> Any:
    return batch


class _WorkerStart:
    def __init__(self, loader: DataLoader) -> None:
        self.original = loader.worker_init_fn

    def __call__(self, worker: int) -> None:
        # Schedulers and terminals signal every process. A dead worker would break off the step.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        if self.original is not None:
            self.original(worker)


class SeededBatches:
    """A loader's batches, the same for any number of workers. `close` stops persistent ones."""

    def __init__(self, loader: DataLoader) -> None:
        self._original = loader
        self._orders: list[tuple[Place, list[int]]] = []
        self._batches: Any = None
        self._loader = DataLoader(
            _SeededDataset(loader),
            batch_size=None,
            sampler=self._orders,
            collate_fn=_identity,
            worker_init_fn=_WorkerStart(loader),
            num_workers=loader.num_workers,
            persistent_workers=loader.persistent_workers,
            prefetch_factor=loader.prefetch_factor,
            multiprocessing_context=loader.multiprocessing_context,
            pin_memory=loader.pin_memory,
            timeout=loader.timeout,
        )

    def of_epoch(self, epoch: Place, skipped: int) -> Iterator[Any]:
        """The batches after the `skipped` ones."""
        numbered = islice(enumerate(self._original.batch_sampler or ()), skipped, None)
        self._orders[:] = [((*epoch, number), indices) for number, indices in numbered]
        if self._original._iterator is None:  # as a hook leaves it, once it has changed the data
            self.close()
        self._batches = iter(self._loader)
        self._original._iterator = self._loader._iterator
        return self._batches

    def close(self) -> None:
        for worker in getattr(self._batches, "_workers", ()):
            self._batches._shutdown_workers()
            worker.kill()  # PyTorch's own last resort is SIGTERM
        self._batches = self._loader._iterator = self._original._iterator = None
