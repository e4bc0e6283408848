"""Builders that several test files share."""

import json
import sys
from pathlib import Path

import mmengine
import numpy as np
import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample
from mmengine.config import Config
from mmengine.structures import InstanceData

from pointdet_plugin import config_path
from pointdet_plugin.compat.mmcv_lite import LiteExtension
from pointdet_plugin.datasets.layout import write_split
from pointdet_plugin.datasets.rooms import CLASSES, generate_room
from pointdet_plugin.structures import depth_boxes

ROOT = Path(__file__).parents[1]
MMCV_LITE = isinstance(sys.modules["mmcv._ext"], LiteExtension)


def load_config(name, options=None):
    config = Config.fromfile(config_path(name))
    config.merge_from_dict(options or {})
    return config


def small_model(options=None):
    """The demo's model, with `options` given relative to `model`."""
    options = {f"model.{key}": value for key, value in (options or {}).items()}
    return MODELS.build(load_config("3detr_rooms", options).model)


def data_sample(boxes, labels, **metainfo):
    sample = Det3DDataSample(metainfo=metainfo)
    sample.gt_instances_3d = InstanceData(
        bboxes_3d=depth_boxes(torch.as_tensor(boxes)), labels_3d=torch.as_tensor(labels)
    )
    return sample


def room_batch(count=2, num_points=2000, oriented=False):
    rooms = [generate_room(seed, num_points, oriented) for seed in range(count)]
    points = [torch.from_numpy(room.points[:, :3]) for room in rooms]
    return {"points": points}, [data_sample(room.boxes, room.labels) for room in rooms]


def write_benchmark(folder, dataset, count=2, num_points=3000):
    """Generated rooms in the files of ScanNet or SUN RGB-D. The last one has no boxes."""
    scans = []
    for seed in range(count):
        points, boxes, labels = generate_room(seed, num_points, oriented=dataset == "sunrgbd")
        points[:, 3:] /= 255 if dataset == "sunrgbd" else 1
        boxes = boxes if dataset == "sunrgbd" else boxes[:, :6]
        kept = slice(0 if seed == count - 1 else None)
        scans.append((f"scan{seed}", points, boxes[kept], labels[kept]))
    info_file = folder / f"{dataset}_infos.pkl"
    write_split(info_file, scans, CLASSES)
    infos = mmengine.load(info_file)
    for entry in infos["data_list"] if dataset == "scannet" else []:
        entry.update(
            pts_instance_mask_path="",
            pts_semantic_mask_path="",
            axis_align_matrix=np.eye(4).tolist(),
        )
    mmengine.dump(infos, info_file)
    return folder


def data_options(folder, dataset):
    """Points every split of a benchmark config at one info file."""
    settings = {"data_root": str(folder), "ann_file": f"{dataset}_infos.pkl"}
    return {
        f"{split}_dataloader.dataset.{key}": value
        for split in ("train", "val", "test")
        for key, value in settings.items()
    }


def as_arguments(options):
    return ["--cfg-options", *(f"{key}={value}" for key, value in options.items())]


def logged_metrics(work_dir):
    """What the latest test run in a work directory measured."""
    return json.loads(max(Path(work_dir).glob("*/*.json")).read_text())
