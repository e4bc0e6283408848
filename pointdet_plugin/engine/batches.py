"""Loads training batches so that each depends on its place in the run alone."""

import random
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

Place = tuple[int, ...]  # such as the run's seed, the rank, the epoch and the batch


def reseed(place: Place, gpus: bool = False) -> None:
    seed = int(np.random.SeedSequence(place).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if gpus and torch.cuda.is_available():
        torch.cuda.manual_seed(seed)


class _SeededBatches(Dataset):
    def __init__(self, loader: DataLoader) -> None:
        self.samples, self.collate = loader.dataset, loader.collate_fn

    def __getitem__(self, order: tuple[Place, list[int]]) -> Any:
        reseed(order[0])
        return self.collate([self.samples[index] for index in order[1]])


def _as_it_is(batch: Any) -> Any:
    return batch


class _WorkerStart:
    def __init__(self, loader: DataLoader) -> None:
        self.original = loader.worker_init_fn

    def __call__(self, worker: int) -> None:
        # Schedulers signal every process, and a dead worker would break off the step under way.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if self.original is not None:
            self.original(worker)


@contextmanager
def seeded_batches(loader: DataLoader, epoch: Place, skipped: int) -> Iterator[Iterator[Any]]:
    """The loader's batches after the `skipped` ones, the same for any number of workers."""
    numbered = islice(enumerate(loader.batch_sampler or ()), skipped, None)
    batches = iter(
        DataLoader(
            _SeededBatches(loader),
            batch_size=None,
            sampler=[((*epoch, number), indices) for number, indices in numbered],
            collate_fn=_as_it_is,
            worker_init_fn=_WorkerStart(loader),
            num_workers=loader.num_workers,
            prefetch_factor=loader.prefetch_factor,
            multiprocessing_context=loader.multiprocessing_context,
            pin_memory=loader.pin_memory,
            timeout=loader.timeout,
        )
    )
    try:
        yield batches
    finally:
        for worker in getattr(batches, "_workers", ()):
            getattr(batches, "_shutdown_workers")()  # noqa: B009
            worker.kill()  # PyTorch's own last resort is SIGTERM
