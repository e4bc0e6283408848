"""A training loop that can stop after any step, and go on as if it had not."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

import torch
from mmdet3d.registry import LOOPS
from mmengine.dist import all_reduce, broadcast, get_rank, is_distributed
from mmengine.runner import EpochBasedTrainLoop

from .batches import SeededBatches, reseed
from .checkpoint_hook import SafeCheckpointHook
from .finite import check_losses, guard, naming_scenes

VOTE_INTERVAL = 10  # steps; several processes must agree to stop, and that takes a message


@LOOPS.register_module()
class ResumableLoop(EpochBasedTrainLoop):
    """Seeds every batch and step from its place, so that no random state needs saving.

    On SIGTERM it finishes the step, saves a checkpoint, and exits.
    """

    _terminated = False

    @cached_property
    def _batches(self) -> SeededBatches:
        return SeededBatches(self.dataloader)

    def run(self) -> torch.nn.Module:
        self.runner.call_hook("before_train")
        if self._epoch > 0 and not self._progress("batches_done"):
            self._validate_if_due()  # the run may have stopped before it could
        guard(self.runner.optim_wrapper)
        with closing(self._batches):
            while self._epoch < self._max_epochs and not self.stop_training:
                with self._deferring_sigterm():
                    self.run_epoch()
                self._validate_if_due()
        self.runner.call_hook("after_train")
        return self.runner.model

    def run_epoch(self) -> None:
        self.runner.call_hook("before_train_epoch")
        self.runner.model.train()
        done, epoch = self._progress("batches_done"), (self.runner.seed, get_rank(), self._epoch)
        for number, batch in enumerate(self._batches.of_epoch(epoch, done), start=done):
            reseed((*epoch, number, 1), gpus=True)
            self.run_iter(number, batch)
            if self._must_stop():
                self.runner.message_hub.update_info("batches_done", number + 1)
                self._save(f"{self._epoch + 1}_step_{number + 1}", self._epoch)
                self._exit()
        self.runner.message_hub.update_info("batches_done", 0)
        for buffer in self.runner.model.buffers() if is_distributed() else ():
            broadcast(buffer)  # every rank validates the model that is saved
        self.runner.call_hook("after_train_epoch")
        self._epoch += 1
        self._decide_current_val_interval()
        if self._agreed(self._terminated):
            self._save(self._epoch, self._epoch)
            self._exit()
        if self._is_validation_due():  # during which SIGTERM ends the process at once
            self._save(self._epoch, self._epoch)

    def run_iter(self, idx: int, data_batch: Any) -> None:
        self.runner.call_hook("before_train_iter", batch_idx=idx, data_batch=data_batch)
        with naming_scenes(data_batch):
            outputs = self.runner.model.train_step(data_batch, self.runner.optim_wrapper)
            check_losses(outputs)
        self.runner.call_hook(
            "after_train_iter", batch_idx=idx, data_batch=data_batch, outputs=outputs
        )
        self._iter += 1

    def _progress(self, name: str) -> int:
        return self.runner.message_hub.get_info(name) or 0

    def _is_validation_due(self) -> bool:
        on_time = self._epoch % self.val_interval == 0 or self._epoch == self._max_epochs
        is_new = self._epoch >= self.val_begin and self._epoch > self._progress("epoch_validated")
        return self.runner.val_loop is not None and on_time and is_new

    def _validate_if_due(self) -> None:
        if self._is_validation_due():
            self.runner.message_hub.update_info("epoch_validated", self._epoch)
            self.runner.val_loop.run()

    @contextmanager
    def _deferring_sigterm(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_terminated", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, previous)
        if self._terminated:  # since the last look
            self._save(self._epoch, self._epoch)
            self._exit()

    @staticmethod
    def _agreed(wish: bool) -> bool:
        votes = torch.tensor(float(wish))
        all_reduce(votes)
        return bool(votes)

    def _must_stop(self) -> bool:
        if is_distributed() and self._iter % VOTE_INTERVAL:
            return False
        # Gradients that are still being accumulated are not saved.
        is_updated = getattr(self.runner.optim_wrapper, "should_update", lambda: True)()
        return is_updated and self._agreed(self._terminated)

    def _save(self, name: int | str, epoch: int) -> None:
        for hook in self.runner.hooks:
            if isinstance(hook, SafeCheckpointHook):
                hook.save_once(self.runner, name, {"epoch": epoch, "iter": self._iter})

    def _exit(self) -> None:
        self.runner.logger.info("Stopped by SIGTERM. Add --resume to go on from here.")
        raise SystemExit(128 + signal.SIGTERM)
