"""Scales a PointDet config to a user's objects and scans."""

import math
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import numpy as np
from mmengine.config import Config

from ..io.colors import GREY
from ..io.shipped_configs import config_path
from ..scans.model_input import ModelInput
from .recipes import RECIPES

FURNITURE = 0.75  # metres: the typical side that the shipped configs suit
MIN_POINTS = 1024
DESCRIBED = ("tile_size", "overlap", "height", "voxel_size", "area", "pitch", "as_is")
MIN_EPOCH = 400  # scenes; a smaller data set is repeated, or checkpoints would take the time


HEADER = """\
# PointDet for the scans in this folder, written by `pointdet create-data`. Lengths are in metres.
# It depends on no other config, and the folder can be moved.
"""


@dataclass
class DataFacts:
    classes: list[str]
    oriented: bool
    colored: bool = True
    heights: list[float] = field(default_factory=list)  # for each scan
    areas: list[float] = field(default_factory=list)  # for each tile, like the next two
    point_counts: list[int] = field(default_factory=list)
    box_counts: list[int] = field(default_factory=list)

    def add(self, area: float, point_count: int, box_count: int) -> None:
        self.areas.append(area)
        self.point_counts.append(point_count)
        self.box_counts.append(box_count)


def _short(value: float) -> float:
    return float(f"{value:.3g}")


def scenes_for(boxes: np.ndarray) -> ModelInput:
    """A room, shrunk or grown until these (K, 7) boxes are its furniture."""
    sizes = boxes[:, 3:6]
    sides = sizes.clip(min=sizes.max(axis=1, keepdims=True) / 4).prod(axis=1) ** (1 / 3)
    room, scale = ModelInput(), float(np.percentile(sides, 40)) / FURNITURE
    overlap = max(room.overlap * scale, np.percentile(np.hypot(*sizes[:, :2].T), 95))
    return ModelInput(
        tile_size=_short(max(room.tile_size * scale, 3 * overlap)),
        overlap=_short(overlap),
        voxel_size=_short(room.voxel_size * scale),
        area=_short(room.area * scale**2),
        pitch=_short(max(room.least_pitch * scale, np.percentile(sizes[:, 2], 95))),
    )


def _pipelines(config: Any, facts: DataFacts, scale: float, num_points: int) -> list[list[dict]]:
    load = dict(type="LoadScan", coord_type="DEPTH", load_dim=6, use_dim=3)
    features: list[dict] = [dict(type="AddHeight", unit=scale)]
    forget_color = []
    if facts.colored:
        load |= dict(use_dim=6, use_color=True)
        features.insert(0, dict(type="ShiftPointColor", mean=(GREY,) * 3, scale=256))
        forget_color = [dict(type="RandomDropPointsColor", drop_ratio=0.2)]  # to 0, which is grey
    by_type = {step.type: step for step in config.train_pipeline}
    flip, turn, pack = (
        by_type[kind] for kind in ("RandomFlip3D", "GlobalRotScaleTrans", "Pack3DDetInputs")
    )
    turn.update(rot_range=[-3.1416, 3.1416] if facts.oriented else [0, 0])
    sample = dict(type="RandomPointSample", num_points=num_points)
    train = [dict(type="LoadAnnotations3D"), sample, *forget_color, flip, turn, pack]
    test = [sample | dict(type="SeededPointSample"), dict(pack, keys=["points"])]
    return [[load, *features, *steps] for steps in (train, test)]


def _scale_model(model: Any, facts: DataFacts, scale: float, sparseness: float) -> None:
    """`sparseness` is how many times fewer points a surface has than the recipe expects."""
    backbone, head = model.backbone, model.bbox_head
    first_stride = max(1, round(backbone.strides[0] / sparseness))
    backbone.in_channels = 7 if facts.colored else 4
    backbone.strides = (first_stride, *backbone.strides[1:])
    backbone.unit = _short(backbone.unit * scale * math.sqrt(sparseness))
    head.num_classes = len(facts.classes)
    head.prior_size = _short(0.6 * scale)
    head.queries.num_queries = max(head.queries.num_queries, 4 * max(facts.box_counts))
    if facts.oriented:
        head.bbox_coder.oriented = True
        head.losses.yaw = dict(type="SetL1Loss", code="yaw", loss_weight=0.1)


def config_text(facts: DataFacts, scenes: ModelInput, train_count: int, size: str) -> str:
    recipe, scale = RECIPES[size], _short(scenes.scale)
    config = Config.fromfile(config_path(recipe.base))
    area = median(facts.areas)
    wanted = recipe.density * area / scenes.area
    num_points = max(MIN_POINTS, int(min(wanted, median(facts.point_counts), 3 * recipe.density)))
    _scale_model(config.model, facts, scale, sparseness=wanted / num_points)
    height = max(median(facts.heights), scale)
    scenes = scenes._replace(area=_short(area), height=_short(height))
    config.training_scenes = {name: getattr(scenes, name) for name in DESCRIBED}

    train, test = _pipelines(config, facts, scale, num_points)
    scans = dict(
        type="ScansDataset",
        data_root="DATA_ROOT",
        oriented=facts.oriented,
        box_type_3d="Depth",
        metainfo=dict(classes=facts.classes),
    )
    config.train_dataloader.batch_size = recipe.batch_size
    config.train_dataloader.dataset = dict(
        type="RepeatDataset",
        times=math.ceil(MIN_EPOCH / train_count),
        dataset=dict(scans, ann_file="infos_train.pkl", pipeline=train, filter_empty_gt=False),
    )
    config.val_dataloader.dataset = dict(
        scans, ann_file="infos_val.pkl", pipeline=test, test_mode=True
    )
    config.train_cfg.update(max_epochs=recipe.epochs, val_interval=recipe.epochs // 5)
    config.default_hooks.pictures = dict(type="PictureHook", count=3)
    for name in ("train_pipeline", "test_pipeline", "test_dataloader"):
        config.pop(name)

    # mmengine would fill in any {{...}} of a class's name.
    text = config.pretty_text.replace("{", "\\x7b")
    text = text.replace("data_root='DATA_ROOT'", 'data_root="{{fileDirname}}"')
    return f"{HEADER}{text}test_dataloader = val_dataloader\n"
