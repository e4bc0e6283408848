"""Keeps a whole checkpoint on the disk at every moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmdet3d.registry import HOOKS
from mmengine.dist import is_main_process
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from ..io.files import atomic_write
from .work_dir import POINTER, is_latest, set_aside


class _LaterRemovals:
    """A file backend that only notes what it is asked to remove."""

    def __init__(self, backend: Any) -> None:
        self.backend = backend
        self.paths: list[str] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self.backend, name)

    def remove(self, path: str) -> None:
        self.paths.append(path)


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """`CheckpointHook`, which removes an old checkpoint only once the new one is whole.

    Checkpoints of a run that this one does not continue are moved aside.
    """

    file_backend: Any
    last_ckpt: Any

    def before_train(self, runner: Runner) -> None:
        hub = runner.message_hub
        self._continues = runner._resume and is_latest(runner._load_from, runner.work_dir)
        for key, value in list(hub.runtime_info.items()):
            if key.startswith(("best_", "keep_ckpt_ids")) and not self._continues:
                hub.pop_info(key)  # they describe files that are not this run's to remove
            elif key.startswith("best_ckpt"):
                hub.update_info(key, f"{self._folder(runner)}/{Path(value).name}")
        super().before_train(runner)
        for left_over in Path(self.out_dir).glob(".*.pth.*.partial") if is_main_process() else ():
            left_over.unlink()

    def _folder(self, runner: Runner) -> str:
        """What the stock `before_train` makes of `out_dir`."""
        if self.out_dir in (None, runner.work_dir):
            return runner.work_dir
        return f"{str(self.out_dir).rstrip('/')}/{Path(runner.work_dir).name}"

    def _make_room(self, runner: Runner) -> None:
        """At the first save, so that a run which fails before it leaves the folder as it was."""
        if not self._continues and is_main_process():
            names = "epoch_{}.pth", "iter_{}.pth", self.filename_tmpl
            if folder := set_aside(Path(self.out_dir), names):
                runner.logger.warning(f"An earlier run's checkpoints are now in {folder}")
        self._continues = True

    def save_once(self, runner: Runner, step: int | str, meta: dict[str, int]) -> None:
        if not str(self.last_ckpt).endswith(self.filename_tmpl.format(step)):
            self._save_checkpoint_with_step(runner, step, meta)

    def _save_checkpoint_with_step(self, runner: Runner, step: Any, meta: dict[str, int]) -> None:
        self._make_room(runner)
        outdated = []
        if self.max_keep_ckpts > 0 and step not in self.keep_ckpt_ids:
            if len(self.keep_ckpt_ids) == self.max_keep_ckpts:
                outdated.append(self.keep_ckpt_ids.popleft())
            self.keep_ckpt_ids.append(step)
            runner.message_hub.update_info("keep_ckpt_ids", list(self.keep_ckpt_ids))
        name = self.filename_tmpl.format(step)
        self.last_ckpt = self.file_backend.join_path(self.out_dir, name)
        runner.message_hub.update_info("last_ckpt", self.last_ckpt)
        runner.save_checkpoint(
            self.out_dir,
            name,
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler,
            meta=meta,
            by_epoch=self.by_epoch,
            backend_args=self.backend_args,
            **self.args,
        )
        if is_main_process():
            with atomic_write(Path(runner.work_dir, POINTER), durable=True) as pointer:
                pointer.write_text(self.last_ckpt, "utf-8")
            for old in outdated:
                self._remove(
                    self.file_backend.join_path(self.out_dir, self.filename_tmpl.format(old))
                )

    def _save_best_checkpoint(self, runner: Runner, metrics: dict[str, Any]) -> None:
        self._make_room(runner)
        with self._removing_afterwards(runner):
            super()._save_best_checkpoint(runner, metrics)

    @contextmanager
    def _removing_afterwards(self, runner: Runner) -> Iterator[None]:
        self.file_backend = later = _LaterRemovals(self.file_backend)
        try:
            yield
        finally:
            self.file_backend = later.backend
        current = [
            value for key, value in runner.message_hub.runtime_info.items() if "_ckpt" in key
        ]
        for path in later.paths:
            if path not in current:
                self._remove(path)

    def _remove(self, path: str) -> None:
        if self.file_backend.isfile(path):
            self.file_backend.remove(path)
