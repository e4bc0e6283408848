"""A training loop that can stop after any step, and go on as if it had not."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

import torch
from mmdet3d.registry import LOOPS
from mmengine.dist import all_reduce, broadcast, get_rank, is_distributed
from mmengine.runner import EpochBasedTrainLoop

from .batches import STOP_SIGNALS, SeededBatches, reseed
from .checkpoint_contents import has_pending_gradients
from .checkpoint_hook import SafeCheckpointHook
from .finite import check_losses, errors_with_scenes, guard

VOTE_INTERVAL = 10  # steps; several processes must agree to stop, and that takes a message
ECHO = 1  # seconds; torchrun repeats a Ctrl-C at once, but a later one means "now"


@LOOPS.register_module()
class ResumableLoop(EpochBasedTrainLoop):
    """Seeds every batch and step from its place, so that no random state needs saving.

    On SIGTERM or Ctrl-C it finishes the step, saves a checkpoint, and exits.
    """

    _signal = 0  # the one that asked it to stop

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
                with self._deferring_signals():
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
        self._share_gradients()
        self.runner.call_hook("after_train_epoch")
        self._epoch += 1
        self._decide_current_val_interval()
        if self._agreed(self._signal):
            self._save(self._epoch, self._epoch)
            self._exit()
        if self._is_validation_due():  # during which a signal ends the process at once
            self._save(self._epoch, self._epoch)

    def run_iter(self, idx: int, data_batch: Any) -> None:
        self.runner.call_hook("before_train_iter", batch_idx=idx, data_batch=data_batch)
        with errors_with_scenes(data_batch):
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
    def _deferring_signals(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        # A shell starts a background job with Ctrl-C ignored.
        heeded = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        previous = {number: signal.signal(number, self._note_signal) for number in heeded}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
        if self._signal:  # since the last look
            self._save(self._epoch, self._epoch)
            self._exit()

    def _note_signal(self, number: int, _: Any) -> None:
        if not self._signal:
            self._signal, self._signalled_at = number, time.monotonic()
        elif number == signal.SIGINT and time.monotonic() > self._signalled_at + ECHO:
            raise KeyboardInterrupt

    @staticmethod
    def _agreed(wish: int) -> bool:
        votes = torch.tensor(float(wish))
        all_reduce(votes)
        return bool(votes)

    def _must_stop(self) -> bool:
        if is_distributed() and (self._iter % VOTE_INTERVAL or has_pending_gradients(self.runner)):
            return False
        return self._agreed(self._signal)

    def _share_gradients(self) -> None:
        """A checkpoint holds one process's unfinished sums, so each takes the mean of all."""
        if is_distributed() and has_pending_gradients(self.runner):
            for weight in self.runner.model.parameters():
                if weight.requires_grad:
                    weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
                    all_reduce(weight.grad, "mean")

    def _save(self, name: int | str, epoch: int) -> None:
        for hook in self.runner.hooks:
            if isinstance(hook, SafeCheckpointHook):
                hook.save_once(self.runner, name, {"epoch": epoch, "iter": self._iter})

    def _exit(self) -> None:
        self.runner.logger.info("Stopped. Add --resume to go on from here.")
        raise SystemExit(128 + (self._signal or signal.SIGTERM))
