"""mmengine's runner, with what long runs and CPUs need."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from multiprocessing import get_start_method
from pathlib import Path
from typing import Any

import torch
from mmdet3d.registry import RUNNERS
from mmengine.dist import is_distributed, master_only
from mmengine.model import MMDistributedDataParallel
from mmengine.runner import BaseLoop, Runner
from torch import nn
from torch.utils.data import DataLoader

from ..checkpoints.versions import STAMP
from ..compat.fixed_device import running_on
from ..compat.safe_loading import restricted_loading
from ..io.files import atomic_write
from ..ops.backends import describe_backends
from .checkpoint_contents import CheckpointContentsHook
from .checkpoint_hook import SafeCheckpointHook
from .devices import choose_device
from .distributed import start_gloo
from .formatted_config import FormattedOnceConfig
from .loop import ResumableLoop
from .run_checks import RunChecksHook, bare_model
from .work_dir import latest_checkpoint, locked

STOCK_LOOP = "EpochBasedTrainLoop"
START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # macOS's libraries break in a fork


@contextmanager
def _errors_with_setting(loader: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError(
            f"{error.filename or error} does not exist: prepare the data, or set data_root and "
            f"ann_file in {loader}.dataset"
        ) from error


@RUNNERS.register_module()
class PointRunner(Runner):
    """Takes any config that `Runner` takes, and gives it our loop, checkpoint hook and checks."""

    cfg: Any
    _resume: bool
    _load_from: str | None

    def register_default_hooks(self, hooks: dict[str, Any] | None = None) -> None:
        hooks = {
            "checkpoint": {"interval": 1},
            "checkpoint_contents": {"type": CheckpointContentsHook},
            "run_checks": {"type": RunChecksHook},
            **(hooks or {}),
        }
        saving = hooks["checkpoint"]
        if isinstance(saving, dict) and saving.get("type", "CheckpointHook") == "CheckpointHook":
            hooks["checkpoint"] = {**saving, "type": SafeCheckpointHook}
        super().register_default_hooks(hooks)

    def build_train_loop(self, loop: Any) -> BaseLoop:
        if isinstance(loop, dict) and (loop.get("by_epoch") or loop.get("type") == STOCK_LOOP):
            loop = {key: loop[key] for key in loop if key != "by_epoch"} | {"type": ResumableLoop}
        with _errors_with_setting("train_dataloader"):
            built = super().build_train_loop(loop)
        loader = built.dataloader
        if isinstance(loader, DataLoader) and len(loader) == 0:
            raise ValueError(
                f"train_dataloader gives no batch from its {len(loader.dataset)} scenes"  # type: ignore[arg-type]
                + f": lower its batch_size={loader.batch_size}, or set drop_last=False"
                * loader.drop_last
            )
        return built

    def build_val_loop(self, loop: Any) -> BaseLoop:
        with _errors_with_setting("val_dataloader"):
            return super().build_val_loop(loop)

    def build_test_loop(self, loop: Any) -> BaseLoop:
        with _errors_with_setting("test_dataloader"):
            return super().build_test_loop(loop)

    def _init_model_weights(self) -> None:
        with restricted_loading():  # for init_cfg=dict(type="Pretrained")
            super()._init_model_weights()

    def load_checkpoint(self, *args: Any, **kwargs: Any) -> Any:
        with restricted_loading():
            return super().load_checkpoint(*args, **kwargs)

    def load_or_resume(self) -> None:
        if self._resume and self._load_from is None and not self._has_loaded:
            self._load_from = latest_checkpoint(self.work_dir)
            if self._load_from is None:
                self.logger.warning(f"There is nothing to resume in {self.work_dir}: starting anew")
                self._resume, self._load_from = False, self.cfg.get("start_from")
        super().load_or_resume()

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        kwargs["meta"] = {**(kwargs.get("meta") or {}), **STAMP}
        if "://" in str(out_dir):  # an object store, whose writes are whole anyway
            return super().save_checkpoint(out_dir, filename, *args, **kwargs)
        try:
            with atomic_write(Path(out_dir, filename), durable=True) as partial:
                super().save_checkpoint(str(partial.parent), partial.name, *args, **kwargs)
        except OSError as error:
            raise OSError(
                error.errno,
                f"{filename} could not be saved in {out_dir}: {error.strerror}. The earlier "
                "checkpoints are whole: make room, and add --resume",
            ) from error

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        self.cfg = FormattedOnceConfig.of(self.cfg)
        self.device = choose_device(self.cfg.pop("device", None))  # no checkpoint should hold it
        if self.distributed and self.device.index is not None:
            raise ValueError(f"a launcher gives each process its own GPU, so not {self.device}")
        if self.distributed and not is_distributed() and self.device.type == "cpu":
            start_gloo(self.launcher, **env_cfg.get("dist_cfg", {}))
        workers = {"mp_start_method": START_METHOD, **env_cfg.get("mp_cfg", {})}
        super().setup_env({**env_cfg, "mp_cfg": workers})

    @staticmethod
    def build_dataloader(dataloader: Any, *args: Any, **kwargs: Any) -> DataLoader:
        if isinstance(dataloader, dict):
            # A worker that is not forked spends seconds on its imports.
            kept = dataloader.get("persistent_workers", get_start_method() != "fork")
            has_workers = dataloader.get("num_workers", 0) > 0
            dataloader = {**dataloader, "persistent_workers": kept and has_workers}
        return Runner.build_dataloader(dataloader, *args, **kwargs)

    def train(self) -> nn.Module:
        with running_on(self.device), locked(self.work_dir) if self.rank == 0 else nullcontext():
            self.dump_config(replace=True)
            return super().train()

    def dump_config(self, replace: bool = False) -> None:
        """A test or a refused run leaves the folder's copy. No run replaces its source."""
        source = Path(self.cfg.filename or self.timestamp)
        copy = Path(self.work_dir, source.name)
        if not copy.exists() or (replace and copy.resolve() != source.resolve()):
            super().dump_config()

    def val(self) -> dict[str, Any]:
        with running_on(self.device):
            return super().val()

    def test(self) -> dict[str, Any]:
        with running_on(self.device):
            return super().test()

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        with running_on(self.device):
            self.logger.info(f"On {self.device}: {describe_backends(self.device)}")
            return self._wrap_model(model_wrapper_cfg, model)

    def _wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        if not self.distributed or self.device.type != "cpu":
            wrapped = super().wrap_model(model_wrapper_cfg, model)
        elif self.cfg.get("sync_bn"):
            raise ValueError("PyTorch's SyncBN needs GPUs: remove sync_bn")
        else:
            settings = {"find_unused_parameters": self.cfg.get("find_unused_parameters", False)}
            settings |= {k: v for k, v in (model_wrapper_cfg or {}).items() if k != "type"}
            wrapped = MMDistributedDataParallel(model, **settings)
        if self.distributed and model_wrapper_cfg is None:
            # Renormalisation trains on its running statistics, and a checkpoint holds rank 0's.
            wrapped.broadcast_buffers = True
        return wrapped

    def _maybe_compile(self, target: str) -> None:
        """Compile the networks. The rest of a step is Python objects, and would break the graph."""
        settings = self.cfg.get("compile")
        if settings is None or settings is False:
            return
        for part in bare_model(self).children():
            if next(part.parameters(), None) is not None:
                part.forward = torch.compile(part.forward, **({} if settings is True else settings))
