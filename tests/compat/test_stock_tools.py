"""Our configs under MMDetection3D's own functions and scripts."""

import json
import runpy
import sys
from pathlib import Path

import mmdet3d
import numpy as np
import pytest
import torch
from mmdet3d.apis import (
    LidarDet3DInferencer,
    LidarSeg3DInferencer,
    inference_detector,
    inference_segmentor,
    init_model,
)
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from pointdet_plugin import config_path
from pointdet_plugin.structures import box_tensor
from pointdet_plugin.synthesis import generate_room

from ..helpers import ROOT, as_arguments, load_config, logged_metrics
from ..scans import found_share, yard

SHIPPED = sorted(path.stem for path in ROOT.glob("configs/[!_]*/*.py"))
SEGMENTORS = [name for name in SHIPPED if name.endswith("-seg")]
DETECTORS = [name for name in SHIPPED if not name.endswith(("-seg", "-cls"))]

pytestmark = pytest.mark.filterwarnings("ignore:Don't suggest using CPU")


@pytest.fixture
def room(tmp_path, monkeypatch):
    """A file, in a working folder that holds no data set."""
    monkeypatch.chdir(tmp_path)
    generate_room(0, 2500).points.astype("f4").tofile("room.bin")
    return "room.bin"


def untrained(name):
    model = MODELS.build(load_config(name).model)
    meta = {"dataset_meta": {"classes": [f"kind {n}" for n in range(20)]}}
    torch.save({"meta": meta, "state_dict": model.state_dict()}, "model.pth")
    return "model.pth"


@pytest.mark.parametrize("name", DETECTORS)
def test_every_detector(name, room):
    config, weights = load_config(name, {"model.test_cfg.score_thr": 0}), untrained(name)
    np.random.seed(0)  # the stock pipelines sample at random
    found = inference_detector(init_model(config, weights, "cpu"), room)[0].pred_instances_3d
    inferencer = LidarDet3DInferencer(config, weights, "cpu")
    np.random.seed(0)
    (listed,) = inferencer({"points": room})["predictions"]
    assert len(found) > 0
    assert_close(torch.tensor(listed["bboxes_3d"]), found.bboxes_3d.tensor)
    assert not Path("data").exists()


@pytest.mark.parametrize("name", SEGMENTORS)
def test_every_segmentor(name, room):
    config, weights = config_path(name), untrained(name)
    labels = inference_segmentor(init_model(config, weights, "cpu"), room)[0].pred_pts_seg
    (listed,) = LidarSeg3DInferencer(config, weights, "cpu")({"points": room})["predictions"]
    assert len(listed["pts_semantic_mask"]) == 2500
    assert listed["pts_semantic_mask"] == labels.pts_semantic_mask.tolist()
    assert not Path("data").exists()


def test_a_config_from_create_data_finds_objects_without_its_data(trained, room):
    Path("config.py").write_text((trained.parents[1] / "set" / "config.py").read_text())
    xyz, rgb, boxes, names = yard(100)
    np.column_stack([xyz, rgb]).astype("f4").tofile("yard.bin")
    model = init_model("config.py", str(trained), "cpu")
    found = inference_detector(model, "yard.bin")[0].pred_instances_3d
    found = found[found.scores_3d > 0.25]
    classes = np.array(model.dataset_meta["classes"])[found.labels_3d]
    assert found_share(box_tensor(found.bboxes_3d).double().numpy(), classes, boxes, names) == 1

    inferencer = LidarDet3DInferencer("config.py", str(trained), "cpu")
    inputs = [{"points": name} for name in ("yard.bin", room, "yard.bin")]
    first, _, third = inferencer(inputs, out_dir="out", show=True)["predictions"]
    assert first == third == json.loads(Path("out/preds/yard.json").read_text())
    assert_close(torch.tensor(first["bboxes_3d"])[: len(found)], found.bboxes_3d.tensor)
    assert Path("out/vis_lidar/yard.png").exists()


def test_an_array_gives_what_its_file_gives_and_spoils_nothing(room):
    model = init_model(config_path("3detr_rooms"), untrained("3detr_rooms"), "cpu")
    rows = np.fromfile(room, "f4").reshape(-1, 6)
    first, *later = (
        inference_detector(model, scan)[0].pred_instances_3d.bboxes_3d.tensor
        for scan in (room, rows, rows[:, :3], room)
    )
    assert_close(later, [first] * 3)


def test_the_stock_script_tests_a_segmentor_with_augmentation(room, monkeypatch):
    script = Path(mmdet3d.__file__).parent / ".mim" / "tools" / "test.py"
    config = load_config("ptv1_rooms-seg")
    torch.save(MODELS.build(config.model).state_dict(), "model.pth")
    seen = []
    monkeypatch.setattr(
        "pointdet_plugin.models.segmentor.label_room",
        lambda _, room, classes, **__: seen.append(room[0, :2]) or torch.rand(len(room), classes),
    )
    arguments = [config.filename, "model.pth", "--tta", "--work-dir", "work"]
    few = as_arguments({"test_dataloader.dataset.num_rooms": 1})
    monkeypatch.setattr(sys, "argv", ["test.py", *arguments, *few])
    runpy.run_path(str(script), run_name="__main__")
    assert len({tuple(xy.sign().tolist()) for xy in seen}) == 4
    assert logged_metrics("work")["miou"] > 0
