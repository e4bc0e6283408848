"""Stops runs that mmengine would carry out to a meaningless result."""

from typing import Any

from mmdet3d.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ..weights import describe_mismatch
from .runner import bare_model

HEADS = ("bbox_head", "decode_head", "cls_head")


def _check_classes(runner: Runner, dataset: Any) -> None:
    for name in HEADS:
        predicted = getattr(getattr(bare_model(runner), name, None), "num_classes", None)
        labelled = len(dataset.metainfo["classes"])
        if predicted not in (None, labelled):
            raise ValueError(
                f"the dataset has {labelled} classes but the model predicts {predicted}: "
                f"set model.{name}.num_classes={labelled}"
            )


@HOOKS.register_module()
class RunChecksHook(Hook):
    """Requires the model to have the dataset's class count, and a tested checkpoint to fit it."""

    priority = "LOWEST"  # after any hook that rewrites a loaded checkpoint

    def __init__(self) -> None:
        self._mismatch = ""

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        stored = checkpoint.get("state_dict", checkpoint)
        weights = {name.removeprefix("module."): value for name, value in stored.items()}
        self._mismatch = describe_mismatch(bare_model(runner).state_dict(), weights)

    def before_train(self, runner: Runner) -> None:
        _check_classes(runner, runner.train_dataloader.dataset)
        self._mismatch = ""  # fine-tuning may start from some of the weights

    def before_test(self, runner: Runner) -> None:
        _check_classes(runner, runner.test_dataloader.dataset)
        if self._mismatch:
            raise ValueError(f"the checkpoint does not fit the config's model:\n{self._mismatch}")
