"""What a training step asks of a GPU, counted on the meta device, so that none is needed."""

from argparse import Namespace
from typing import Any, NamedTuple

import torch
from mmdet3d.registry import MODELS
from mmengine.config import Config
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

from pointdet_plugin import config_path

from .clouds import Scans, as_sample
from .timing import print_header, print_row

# Each with the points in a scene. The batch size is the config's.
STEPS = {
    "3detr-m_1xb8_scannet-3d": 40_000,
    "3detr-m_1xb8_sunrgbd-3d": 20_000,
    "pointdet_1xb8_scannet-3d": 40_000,
    "pointdet_1xb8_sunrgbd-3d": 20_000,
    "ptv1_4xb4_s3dis-seg": 80_000,
}


class StepCosts(NamedTuple):
    batch_size: int
    forward_ops: int
    backward_ops: int
    saved_gigabytes: float


class _OpCounter(TorchDispatchMode):
    """Counts the ops that touch the device, but for views, which launch nothing."""

    count = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        on_device = any(getattr(one, "is_meta", False) for one in tree_flatten((args, result))[0])
        self.count += on_device and not op.is_view
        return result


class _RandomCopies(TorchFunctionMode):
    """The meta device holds no matching costs to copy."""

    def __torch_function__(self, call: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if call is torch.Tensor.cpu and args[0].is_meta:
            return -torch.rand(args[0].shape)
        return call(*args, **(kwargs or {}))


def step_costs(name: str) -> StepCosts:
    config = Config.fromfile(config_path(name))
    model = MODELS.build(config.model).to("meta")
    scans = [Scans(None)(seed, 2000) for seed in range(config.train_dataloader.batch_size)]
    points = [torch.empty(STEPS[name], model.backbone.in_channels, device="meta") for _ in scans]
    labels = torch.zeros(STEPS[name], dtype=torch.int64).numpy()
    samples = [as_sample(scan._replace(point_labels=labels)).to("meta") for scan in scans]

    storages = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        storages[tensor.untyped_storage()._cdata] = tensor.untyped_storage()
        return tensor

    saving = torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor)
    with _RandomCopies(), _OpCounter() as forward, saving:
        loss = model.parse_losses(model({"points": points}, samples, "loss"))[0]
    with _OpCounter() as backward:
        loss.backward()
    saved = sum(storage.nbytes() for storage in storages.values()) / 1e9
    return StepCosts(len(scans), forward.count, backward.count, saved)


def run(options: Namespace) -> None:
    print_header("A training step", "Points", "Forward ops", "Backward ops", "Saved, GB")
    for name, size in STEPS.items():
        costs = step_costs(name)
        ops = f"{costs.forward_ops:,}", f"{costs.backward_ops:,}"
        print_row(name, f"{costs.batch_size} x {size:,}", *ops, costs.saved_gigabytes)
