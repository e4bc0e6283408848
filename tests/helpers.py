"""Builders that several test files share."""

import json
import subprocess
import sys
from pathlib import Path

import h5py
import mmengine
import numpy as np
import torch
from mmdet3d.datasets import ScanNetDataset
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample, PointData
from mmengine.config import Config
from mmengine.structures import InstanceData

from pointdet_plugin import config_path
from pointdet_plugin.compat.mmcv_lite import is_lite
from pointdet_plugin.datasets.layout import write_split
from pointdet_plugin.structures import depth_boxes
from pointdet_plugin.synthesis import CLASSES, generate_object, generate_room

ROOT = Path(__file__).parents[1]
MMCV_LITE = is_lite()
# The generated point classes as six kinds of furniture, floor and wall, which every data set has.
FOLDED = np.array([*np.arange(len(CLASSES)) % 6, 6, 7, 7])


def load_config(name, options=None):
    config = Config.fromfile(config_path(name))
    config.merge_from_dict(options or {})
    return config


def small_model(options=None):
    """The reduced 3DETR, with `options` given relative to `model`."""
    options = {f"model.{key}": value for key, value in (options or {}).items()}
    return MODELS.build(load_config("3detr_rooms", options).model)


def data_sample(boxes, labels, **metainfo):
    sample = Det3DDataSample(metainfo=metainfo)
    sample.gt_instances_3d = InstanceData(
        bboxes_3d=depth_boxes(torch.as_tensor(boxes)), labels_3d=torch.as_tensor(labels)
    )
    return sample


def seg_sample(labels):
    sample = Det3DDataSample()
    sample.gt_pts_seg = PointData(pts_semantic_mask=torch.as_tensor(labels).long())
    return sample


def room_batch(count=2, num_points=2000, oriented=False):
    """Rooms for `small_model`, with their labels folded into its six classes."""
    rooms = [generate_room(seed, num_points, oriented) for seed in range(count)]
    points = [torch.from_numpy(room.points[:, :3]) for room in rooms]
    return {"points": points}, [data_sample(room.boxes, room.labels % 6) for room in rooms]


def write_benchmark(folder, dataset, count=2, num_points=3000, empty_last=True):
    """Generated rooms in the files of ScanNet, SUN RGB-D or S3DIS, under every split's name."""
    scans = []
    for seed in range(count):
        scan = generate_room(seed, num_points, oriented=dataset == "sunrgbd")
        if dataset == "sunrgbd":
            scan.points[:, 3:] /= 255
        scan = scan._replace(labels=scan.labels % 6, point_labels=FOLDED[scan.point_labels])
        if dataset == "scannet":
            ids = np.array([*ScanNetDataset.METAINFO["seg_valid_class_ids"][:6], 2, 1])
            scan = scan._replace(boxes=scan.boxes[:, :6], point_labels=ids[scan.point_labels])
        if empty_last and seed == count - 1:
            scan = scan._replace(boxes=scan.boxes[:0], labels=scan.labels[:0])
        scans.append((f"scan{seed}", scan))
    write_split(folder / f"{dataset}_infos.pkl", scans, CLASSES)
    infos = mmengine.load(folder / f"{dataset}_infos.pkl")
    for entry in infos["data_list"]:
        entry["axis_align_matrix"] = np.eye(4).tolist()
        entry["images"] = {"CAM0": {"img_path": "none.jpg", "depth2img": np.eye(3).tolist()}}
    splits = [f"_Area_{area}" for area in range(1, 7)] if dataset == "s3dis" else ["_train", "_val"]
    for split in ["", *splits]:
        mmengine.dump(infos, folder / f"{dataset}_infos{split}.pkl")
    (folder / "seg_info").mkdir()
    np.save(folder / "seg_info" / "train_resampled_scene_idxs.npy", np.arange(count))
    return folder


def data_options(folder, dataset):
    """Points every split of a 3DETR config at one info file."""
    settings = {"data_root": str(folder), "ann_file": f"{dataset}_infos.pkl"}
    return {
        f"{split}_dataloader.dataset.{key}": value
        for split in ("train", "val", "test")
        for key, value in settings.items()
    }


def write_modelnet(folder, form, class_count=3):
    """Four generated objects in ModelNet40's text or hdf5 files. Gives points and labels."""
    folder.mkdir(parents=True, exist_ok=True)
    names, labels = (
        ["bed", "night_stand", *(f"kind{n}" for n in range(2, class_count))],
        [1, 0, 2, 1],
    )
    xyz = np.stack([generate_object(n, label, 1100) for n, label in enumerate(labels)])
    points = np.concatenate([xyz, xyz / np.linalg.norm(xyz, axis=-1, keepdims=True)], axis=-1)
    if form == "text":
        entries = [f"{names[label]}_{n:04d}" for n, label in enumerate(labels)]
        for entry, label, rows in zip(entries, labels, points, strict=True):
            (folder / names[label]).mkdir(exist_ok=True)
            np.savetxt(folder / names[label] / f"{entry}.txt", rows, "%.6f", ",")
        lists = {
            "modelnet40_shape_names": names,
            "modelnet40_train": entries,
            "modelnet40_test": entries,
        }
    else:
        with h5py.File(folder / "ply_data0.h5", "w") as file:
            file.update(
                data=points[..., :3], normal=points[..., 3:], label=np.uint8(labels)[:, None]
            )
        entries = ["data/modelnet40_ply_hdf5_2048/ply_data0.h5"]
        lists = {"shape_names": names, "train_files": entries, "test_files": entries}
    for name, lines in lists.items():
        (folder / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))
    return points, labels


def run_tool(tool, *arguments):
    command = [sys.executable, ROOT / "tools" / tool, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def as_arguments(options):
    return ["--cfg-options", *(f"{key}={value}" for key, value in options.items())]


def logged_metrics(work_dir):
    """What the latest test run in a work directory measured."""
    return json.loads(max(Path(work_dir).glob("*/*.json")).read_text())
