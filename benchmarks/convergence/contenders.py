"""Each detector's config. All get the demo's rooms, points, augmentation and optimiser."""

from pathlib import Path

import numpy as np
from mmdet3d.registry import DATASETS
from mmdet3d.structures import DepthInstance3DBoxes
from mmengine.config import Config

from pointdet_plugin import config_path

FILES = {"3DETR-m": "3detr-m.py", "VoteNet": "votenet.py", "Group-Free": "groupfree.py"}
RATES = {
    "PointDet": (0.005, 0.01, 0.02),
    "VoteNet": (0.01, 0.02, 0.04),
    "Group-Free": (0.01, 0.02, 0.04),
    "3DETR-m": (0.002, 0.005, 0.01),
}
YAW_BINS = 12  # as in their SUN RGB-D configs
MASKS = ["pts_semantic_mask", "pts_instance_mask"]


def _transform(config: Config, name: str) -> dict:
    return next(step for step in config.train_dataloader.dataset.pipeline if step["type"] == name)


def _mean_sizes(config: Config) -> list[list[float]]:
    dataset = DATASETS.build(config.train_dataloader.dataset)
    truths = [dataset.get_data_info(n)["ann_info"] for n in range(len(dataset))]
    sizes = np.concatenate([truth["gt_bboxes_3d"].dims for truth in truths])
    labels = np.concatenate([truth["gt_labels_3d"] for truth in truths])
    return [sizes[labels == label].mean(axis=0).tolist() for label in range(labels.max() + 1)]


def _fit_stock_model(config: Config, oriented: bool) -> None:
    """They take class sizes, and for aligned boxes also per-point labels, which ours never see."""
    config.model.bbox_head.bbox_coder.update(
        with_rot=oriented, num_dir_bins=YAW_BINS if oriented else 1, mean_sizes=_mean_sizes(config)
    )
    if not oriented:
        _transform(config, "LoadAnnotations3D").update(with_mask_3d=True, with_seg_3d=True)
        _transform(config, "Pack3DDetInputs")["keys"] += MASKS
    # For oriented boxes, GroupFree3DHead calls the first but reads the result as the second's.
    DepthInstance3DBoxes.points_in_boxes_part = DepthInstance3DBoxes.points_in_boxes_all


def contender(name: str, oriented: bool, rate: float) -> Config:
    config = Config.fromfile(config_path("pointdet_rooms" + "-oriented" * oriented))
    config.optim_wrapper.optimizer.lr = rate
    if name == "PointDet":
        return config
    config.model = Config.fromfile(Path(__file__).parent / "configs" / FILES[name]).model
    if name != "3DETR-m":
        _fit_stock_model(config, oriented)
    elif oriented:
        published = Config.fromfile(config_path("3detr-m_1xb8_sunrgbd-3d")).model.bbox_head
        yaw_losses = {key: published.losses[key] for key in ("yaw_bin", "yaw_residual")}
        config.model.bbox_head.bbox_coder = published.bbox_coder
        config.model.bbox_head.losses.update(yaw_losses)
    return config
