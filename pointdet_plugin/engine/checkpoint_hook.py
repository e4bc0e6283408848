"""Keeps a whole checkpoint on the disk at every moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmdet3d.registry import HOOKS
from mmengine.dist import is_main_process
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from ..files import written_whole

POINTER = "last_checkpoint"


def latest_checkpoint(work_dir: str) -> str | None:
    """The pointer holds an absolute path, but a folder that was moved or copied has its own."""
    pointer = Path(work_dir, POINTER)
    if pointer.exists() and pointer.stat().st_size:
        named = Path(pointer.read_text("utf-8").strip())
        found = [path for path in (pointer.with_name(named.name), named) if path.is_file()]
        if not found:
            raise FileNotFoundError(f"{pointer} names {named}, which is gone: name a checkpoint")
        return str(found[0])
    saved = [path for kind in ("epoch", "iter") for path in Path(work_dir).glob(f"{kind}_*.pth")]
    return str(max(saved, key=lambda path: path.stat().st_mtime)) if saved else None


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
    """`CheckpointHook`, which removes an old checkpoint only once the new one is whole."""

    file_backend: Any
    last_ckpt: Any

    def before_train(self, runner: Runner) -> None:
        if self.out_dir is None:
            # A copied folder must not remove the best checkpoint of its original.
            for key, path in list(runner.message_hub.runtime_info.items()):
                if key.startswith("best_ckpt"):
                    runner.message_hub.update_info(key, str(Path(runner.work_dir, Path(path).name)))
        super().before_train(runner)
        for left_over in Path(self.out_dir).glob(".*.pth.*.partial") if is_main_process() else ():
            left_over.unlink()

    def save_once(self, runner: Runner, step: int | str, meta: dict[str, int]) -> None:
        if not str(self.last_ckpt).endswith(self.filename_tmpl.format(step)):
            self._save_checkpoint_with_step(runner, step, meta)

    def _save_checkpoint_with_step(self, runner: Runner, step: Any, meta: dict[str, int]) -> None:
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
            with written_whole(Path(runner.work_dir, POINTER), durable=True) as pointer:
                pointer.write_text(self.last_ckpt, "utf-8")
            for old in outdated:
                self._remove(
                    self.file_backend.join_path(self.out_dir, self.filename_tmpl.format(old))
                )

    def _save_best_checkpoint(self, runner: Runner, metrics: dict[str, Any]) -> None:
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
