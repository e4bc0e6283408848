"""Stops runs that mmengine would carry out to a meaningless result, or to a late crash."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from mmdet3d.datasets import Det3DDataset, Seg3DDataset
from mmdet3d.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.model import BaseTTAModel, is_model_wrapper
from mmengine.runner import Runner
from torch import nn

from ..checkpoints import weights_of
from ..checkpoints.versions import check_version
from ..checkpoints.weights import describe_mismatch

HEADS = ("bbox_head", "rpn_head", "decode_head", "cls_head")


def bare_model(runner: Runner) -> nn.Module:
    model = runner.model
    while is_model_wrapper(model) or isinstance(model, BaseTTAModel):
        model = model.module
    return model


def point_datasets(dataset: Any) -> Iterator[Any]:
    """Those inside any wrappers."""
    if hasattr(dataset, "datasets") or hasattr(dataset, "dataset"):
        for inner in getattr(dataset, "datasets", None) or [dataset.dataset]:
            yield from point_datasets(inner)
    elif isinstance(dataset, Det3DDataset | Seg3DDataset):
        yield dataset


def _classes(dataset: Any) -> list[str]:
    return list(getattr(dataset, "metainfo", {}).get("classes", ()))


def _check_heads(model: nn.Module, dataset: Any) -> None:
    for name in HEADS:
        head, labelled = getattr(model, name, None), len(_classes(dataset))
        if labelled and (predicted := getattr(head, "num_classes", labelled)) != labelled:
            raise ValueError(
                f"the dataset has {labelled} classes but the model predicts {predicted}: "
                f"set model.{name}.num_classes={labelled}"
            )


def _check_files(dataset: Any, setting: str) -> None:
    check_version(dataset.ann_file, dataset.metainfo)
    for number in range(len(dataset)):
        if not Path(path := dataset.get_data_info(number)["lidar_points"]["lidar_path"]).exists():
            raise FileNotFoundError(
                f"{path} does not exist, but {dataset.ann_file} lists it: check data_root and "
                f"data_prefix in {setting}"
            )
        if Path(path).stat().st_size == 0:
            raise ValueError(f"{path} holds no points")


def _check_point_labels(model: nn.Module, dataset: Seg3DDataset) -> None:
    ignored = getattr(getattr(model, "decode_head", None), "ignore_index", dataset.ignore_index)
    if ignored != dataset.ignore_index:
        raise ValueError(
            f"the dataset marks unlabelled points as {dataset.ignore_index}: "
            f"set model.decode_head.ignore_index={dataset.ignore_index}"
        )
    infos = map(dataset.get_data_info, range(len(dataset)))
    for path in {info["pts_semantic_mask_path"] for info in infos}:
        ids = np.fromfile(path, np.int64)
        if wrong := ids[(ids < 0) | (ids >= len(dataset.seg_label_mapping))][:1].tolist():
            raise ValueError(
                f"{path} holds the label {wrong[0]}, but the dataset's ids run from 0 to "
                f"{len(dataset.seg_label_mapping) - 1}: check the dataset's type"
            )


def _check_channels(runner: Runner, dataset: Any, setting: str) -> None:
    wanted = runner.cfg.get("model", {}).get("backbone", {}).get("in_channels")
    has_encoder = any("encoder" in key for key in runner.cfg.get("model", {}))
    points = dataset[0]["inputs"].get("points") if wanted and len(dataset) else None
    given = getattr(points, "shape", (wanted,))[-1]
    if given != wanted and not has_encoder:
        raise ValueError(
            f"the pipeline of {setting} gives {given} values a point, but the backbone takes "
            f"{wanted}: set model.backbone.in_channels={given}, or change use_dim"
        )


def _check_data(runner: Runner, split: str) -> None:
    model, setting = bare_model(runner), f"{split}_dataloader"
    whole = getattr(runner, setting).dataset
    _check_heads(model, whole)
    for dataset in point_datasets(whole):
        if not dataset.backend_args and dataset.modality["use_lidar"]:
            _check_files(dataset, setting)
            if split == "train" and isinstance(dataset, Seg3DDataset):
                _check_point_labels(model, dataset)
            _check_channels(runner, dataset, setting)


def _check_same_classes(learned: list[str], runner: Runner, split: str) -> None:
    scored = _classes(getattr(runner, f"{split}_dataloader").dataset)
    if learned and scored and learned != scored:
        raise ValueError(
            f"the model's classes are {learned}, but {split}_dataloader has {scored}: "
            "set its dataset's metainfo.classes to the model's"
        )


@HOOKS.register_module()
class RunChecksHook(Hook):
    """Requires the data, the model and a loaded checkpoint to fit each other."""

    priority = "LOWEST"  # after any hook that rewrites a loaded checkpoint

    def __init__(self) -> None:
        self._mismatch = self._left_out = ""
        self._learned: list[str] = []
        self._any_fit = True

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        wanted, given = bare_model(runner).state_dict(), weights_of(checkpoint)
        self._mismatch = describe_mismatch(wanted, given)
        self._left_out = describe_mismatch(wanted, given, shown=None)
        self._any_fit = any(n in given and given[n].shape == wanted[n].shape for n in wanted)
        self._learned = list(checkpoint.get("meta", {}).get("dataset_meta", {}).get("classes", ()))

    def before_train(self, runner: Runner) -> None:
        _check_data(runner, "train")
        if runner.val_loop is not None:
            _check_data(runner, "val")
            _check_same_classes(_classes(runner.train_dataloader.dataset), runner, "val")
        if runner.iter > 0 or not self._any_fit:  # fine-tuning may start from some of the weights
            self._require_fit(runner, "train")
        elif self._mismatch:
            runner.logger.warning(f"Fine-tuning leaves out these weights:\n{self._left_out}")
        self._mismatch, self._learned = "", []

    def before_test(self, runner: Runner) -> None:
        _check_data(runner, "test")
        self._require_fit(runner, "test")

    def _require_fit(self, runner: Runner, split: str) -> None:
        if self._mismatch:
            raise ValueError(f"the checkpoint does not fit the config's model:\n{self._mismatch}")
        _check_same_classes(self._learned, runner, split)
