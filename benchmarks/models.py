"""Our models beside the official ones, with untrained weights."""

from pathlib import Path

import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample, PointData
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmengine.structures import InstanceData
from torch import Tensor

from pointdet_plugin import config_path
from pointdet_plugin.datasets.layout import Scan
from pointdet_plugin.structures import depth_boxes

from . import official
from .timing import Work, compare, print_header


def _sample(scan: Scan) -> Det3DDataSample:
    sample = Det3DDataSample()
    sample.gt_instances_3d = InstanceData(
        bboxes_3d=depth_boxes(torch.from_numpy(scan.boxes)), labels_3d=torch.from_numpy(scan.labels)
    )
    sample.gt_pts_seg = PointData(pts_semantic_mask=torch.from_numpy(scan.point_labels))
    return sample


def _ours(name: str, scenes: list[Tensor], scans: list[Scan], mode: str) -> tuple[Work, Work]:
    config, samples = Config.fromfile(config_path(name)), [_sample(scan) for scan in scans]
    model, settings = MODELS.build(config.model), config.optim_wrapper.optimizer | {"lr": 1e-6}
    optimizer = getattr(torch.optim, settings.pop("type"))(model.parameters(), **settings)

    def train() -> None:
        optimizer.zero_grad()
        model.parse_losses(model.train()({"points": scenes}, samples, "loss"))[0].backward()
        optimizer.step()

    return torch.no_grad()(lambda: model.eval()({"points": scenes[:1]}, samples[:1], mode)), train


def _compare(title: str, ours: tuple[Work, Work], theirs: tuple[Work, Work]) -> None:
    for task, our_work, their_work in zip(
        ("inference", "training step"), ours, theirs, strict=True
    ):
        compare(f"{title}, {task}", our_work, {"official": their_work})


def run(checkouts: list[Path], scans: list[Scan]) -> None:
    init_default_scope("mmdet3d")
    print_header(f"{len(scans[0].points):,} points", "Ours, ms", "Official, ms", "Ratio")
    for checkout in checkouts:
        if (checkout / "models" / "model_3detr.py").exists():
            scenes = [torch.from_numpy(scan.points[:, :3]) for scan in scans]
            for name in ("3detr", "3detr-m"):
                ours = _ours(f"{name}_1xb8_scannet-3d", scenes, scans, "predict")
                _compare(name, ours, official.three_detr(checkout, name == "3detr-m", scans))
        elif (checkout / "model" / "pointtransformer").exists():
            scene = torch.from_numpy(scans[0].points) / torch.tensor([1, 1, 1, 255, 255, 255])
            ours = _ours("ptv1_4xb4_s3dis-seg", [scene], scans[:1], "tensor")
            labels = torch.from_numpy(scans[0].point_labels)
            _compare("ptv1", ours, official.point_transformer(checkout, scene, labels))
        else:
            raise SystemExit(f"{checkout} is a checkout of neither 3detr nor point-transformer")
