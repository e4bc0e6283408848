"""What a checkpoint holds beyond mmengine's choice, and what it leaves out."""

import zlib
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.logging import HistoryBuffer
from mmengine.runner import Runner

from ..checkpoints.model_input import model_input_meta
from ..checkpoints.stored_config import portable_config_text
from .run_checks import bare_model, point_datasets

LOGGED_STEPS = 100  # of each scalar, for the log's running means


def has_pending_gradients(runner: Runner) -> bool:
    return not getattr(runner.optim_wrapper, "should_update", lambda: True)()


def _data_digest(runner: Runner) -> str:
    """Tells training sets apart by their scenes' names and boxes, wherever they lie."""
    digest = 0
    for dataset in point_datasets(runner.train_dataloader.dataset):
        for info in map(dataset.get_data_info, range(len(dataset))):
            name = Path(info.get("lidar_points", {}).get("lidar_path", "")).name
            boxes = [list(map(float, one.get("bbox_3d", ()))) for one in info.get("instances", ())]
            digest = zlib.crc32(repr((name, boxes)).encode(), digest)
    return f"{digest:08x}"


def _recent(runner: Runner, scalars: dict[str, HistoryBuffer]) -> dict[str, HistoryBuffer]:
    kept = max(LOGGED_STEPS, runner.log_processor.window_size)
    return {
        name: HistoryBuffer(*(part[-kept:] for part in history.data))
        for name, history in scalars.items()
    }


class CheckpointContentsHook(Hook):
    """Adds the gradients that are still being accumulated. Drops paths and the log's history."""

    _identity: dict[str, Any] | None = None
    _resumed_digest: str | None = None

    def _describe(self, runner: Runner) -> dict[str, Any]:
        self._identity = self._identity or {
            "cfg": portable_config_text(runner.cfg),
            "data_digest": _data_digest(runner),
            **model_input_meta(runner.cfg),
        }
        return self._identity

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        hub = checkpoint["message_hub"]
        hub["log_scalars"].update(_recent(runner, hub["log_scalars"]))
        info = hub["runtime_info"]
        info.update({key: Path(path).name for key, path in info.items() if _is_path(key)})
        checkpoint["meta"].update(self._describe(runner))
        info["cfg"] = checkpoint["meta"]["cfg"]
        if "optimizer" in checkpoint and has_pending_gradients(runner):
            checkpoint["gradients"] = {
                name: weight.grad.cpu()
                for name, weight in bare_model(runner).named_parameters()
                if weight.grad is not None
            }

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if not runner._resume:
            return
        if runner.cfg.get("load_from") is None:  # the latest checkpoint, and not a named one
            self._resumed_digest = checkpoint.get("meta", {}).get("data_digest")
        weights = dict(bare_model(runner).named_parameters())
        for name, gradient in checkpoint.get("gradients", {}).items():
            if name in weights and gradient.shape == weights[name].shape:  # or the run is refused
                weights[name].grad = gradient.to(weights[name].device)

    def before_train(self, runner: Runner) -> None:
        if self._resumed_digest and self._resumed_digest != self._describe(runner)["data_digest"]:
            raise ValueError(
                f"the run in {runner.work_dir} trained on other data. Give this one its own "
                "--work-dir, or, to go on with the new data, name the checkpoint after --resume"
            )

    def after_train_epoch(self, runner: Runner) -> None:
        if not runner.log_processor.custom_cfg:  # mmengine copies each whole history every step
            scalars = runner.message_hub.log_scalars
            scalars.update(_recent(runner, scalars))


def _is_path(key: str) -> bool:
    return key.startswith(("last_ckpt", "best_ckpt"))
