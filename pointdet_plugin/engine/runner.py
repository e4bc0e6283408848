"""mmengine's runner, with what long runs and CPUs need."""

from typing import Any

import torch
from mmdet3d.registry import RUNNERS
from mmengine.device import get_device
from mmengine.dist import is_distributed
from mmengine.model import MMDistributedDataParallel, is_model_wrapper
from mmengine.runner import Runner
from torch import nn

from ..ops.backends import backend_name
from .distributed import start_gloo


def bare_model(runner: Runner) -> nn.Module:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


@RUNNERS.register_module()
class PointRunner(Runner):
    """Takes any config that `Runner` takes."""

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        if self.distributed and not is_distributed() and get_device() == "cpu":
            start_gloo(self.launcher, **env_cfg.get("dist_cfg", {}))
        super().setup_env(env_cfg)

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        device = torch.device(get_device())
        self.logger.info(f"Search ops on {device}: the {backend_name(device)} backend")
        if not self.distributed or device.type != "cpu":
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
