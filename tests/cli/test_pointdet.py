"""PointDet's demos, from the command to their scores."""

import mmengine
import numpy as np
import pytest
import torch
from mmdet3d.datasets import ScanNetDataset, SUNRGBDDataset
from mmdet3d.registry import MODELS
from mmengine.dataset import Compose, pseudo_collate

from pointdet_plugin.checkpoints.unpickling import load_restricted
from pointdet_plugin.cli import main
from pointdet_plugin.evaluation.average_precision import Scene, evaluate
from pointdet_plugin.ops import aligned_hull
from pointdet_plugin.structures import box_tensor
from pointdet_plugin.synthesis import CLASSES

from ..helpers import load_config, logged_metrics
from .test_train_and_test import rooms_arguments

SCANNET, SUNRGBD = ScanNetDataset.METAINFO["classes"], SUNRGBDDataset.METAINFO["classes"]


def real_scans(folder):
    """Each scan's levelled points, its boxes, their labels, and the classes of its data set."""
    for name, classes in (("scannet", SCANNET), ("sunrgbd", SUNRGBD)):
        for info in mmengine.load(folder / name / f"{name}_infos.pkl")["data_list"]:
            path = folder / name / "points" / info["lidar_points"]["lidar_path"].split("/")[-1]
            points = np.fromfile(path, np.float32).reshape(-1, 6)
            matrix = np.array(info.get("axis_align_matrix", np.eye(4)))
            points[:, :3] = points[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
            boxes = np.array([[*one["bbox_3d"], 0][:7] for one in info["instances"]])
            yield points, boxes, [one["bbox_label_3d"] for one in info["instances"]], classes
    for path in sorted(folder.glob("sunrgbd_votenet/*_pc.npz")):
        rows = np.load(str(path).replace("_pc.npz", "_bbox.npy")).reshape(-1, 8)
        boxes = rows[:, :7] * (1, 1, 1, 2, 2, 2, -1)
        yield np.load(path)["pc"], boxes, rows[:, 7].astype(int), SUNRGBD


def ap25_on_real_scans(config, checkpoint, folder, tmp_path):
    """By class, for all scans together and for each data set. A scan counts only for the classes
    that both its data set and the generator label."""
    model, pipeline = MODELS.build(config.model).eval(), Compose(config.test_pipeline)
    model.load_state_dict(load_restricted(checkpoint)["state_dict"])
    scenes = {SCANNET: [], SUNRGBD: []}
    for points, boxes, labels, classes in real_scans(folder):
        points.astype(np.float32).tofile(tmp_path / "scan.bin")
        sample = pipeline({"lidar_points": {"lidar_path": str(tmp_path / "scan.bin")}})
        with torch.no_grad():
            found = model.test_step(pseudo_collate([sample]))[0].pred_instances_3d
        found = found[torch.tensor([name in classes for name in CLASSES])[found.labels_3d]]
        found_boxes = box_tensor(found.bboxes_3d)
        shared = [n for n, label in enumerate(labels) if classes[label] in CLASSES]
        scene = Scene(
            aligned_hull(found_boxes) if classes == SCANNET else found_boxes,
            found.scores_3d,
            found.labels_3d,
            torch.tensor(boxes[shared]).float(),
            torch.tensor([CLASSES.index(classes[labels[n]]) for n in shared]).long(),
        )
        scenes[classes].append(scene)
    groups = {"ScanNet": scenes[SCANNET], "SUN RGB-D": scenes[SUNRGBD]}
    groups["all"] = scenes[SCANNET] + scenes[SUNRGBD]
    return {
        name: {
            CLASSES[n]: one.average_precision for n, one in evaluate(group, [0.25])[0.25].items()
        }
        for name, group in groups.items()
    }


def train(config, tmp_path):
    main(["train", config, "--work-dir", str(tmp_path / "work")])
    return (tmp_path / "work" / "last_checkpoint").read_text()


@pytest.mark.parametrize("config", ["pointdet_rooms", "pointdet_rooms-oriented"])
def test_the_demo_writes_a_picture_and_resumes(tmp_path, config):
    main(["train", config, *rooms_arguments(tmp_path, {"train_cfg.max_epochs": 1})])
    assert [path.suffix for path in (tmp_path / "work" / "pictures").glob("[!.]*")] == [".png"] * 3
    main(["train", config, "--resume", *rooms_arguments(tmp_path)])
    assert load_restricted(tmp_path / "work" / "epoch_2.pth")["meta"]["iter"] == 6


@pytest.mark.slow
def test_the_demo_reaches_its_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["test", "pointdet_rooms", train("pointdet_rooms", tmp_path), "--work-dir", "tested"])
    scores = logged_metrics("tested")
    assert scores["mAP_0.25"] >= 0.8
    assert scores["mAP_0.50"] >= 0.6


@pytest.mark.slow
def test_generated_rooms_teach_real_scans(tmp_path, monkeypatch, real_data):
    monkeypatch.chdir(tmp_path)
    name = "pointdet_rooms-long"
    scores = ap25_on_real_scans(load_config(name), train(name, tmp_path), real_data, tmp_path)
    print(scores)
    assert np.mean(list(scores["all"].values())) >= 0.35
