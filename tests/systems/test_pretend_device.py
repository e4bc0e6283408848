"""Every command and every model family, on a device that is not the CPU."""

import json
from functools import partial

import numpy as np
import pytest
import torch
from mmdet3d.registry import DATASETS, MODELS
from numpy.testing import assert_allclose

from pointdet_plugin import Detector, ops
from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main
from pointdet_plugin.io import read_points
from pointdet_plugin.synthesis import generate_room

from ..helpers import (
    MMCV_LITE,
    as_arguments,
    data_options,
    load_config,
    logged_metrics,
    write_benchmark,
)
from ..ops.samples import cloud
from ..pretend_device import DEVICE, pretend_device
from ..scans import write_cloud, write_yards, yard

NO_DROPOUT = {  # a CPU draws its masks in another way
    "model.backbone.dropout": 0,
    "model.bbox_head.decoder.dropout": 0,
    "model.bbox_head.branch_dropout": 0,
}


@pytest.fixture(autouse=True)
def _no_tied_costs(monkeypatch):
    """PointDet's first boxes are equal cubes. Those inside a bed tie, and rounding picks one."""
    monkeypatch.setattr(torch.nn.init, "zeros_", partial(torch.nn.init.normal_, std=0.02))


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda there: there + torch.ones(3), "same device"),
        (lambda there: torch.ones(3)[there > 0], "same device"),
        (lambda there: there.index_put_((there > 0,), torch.ones(3)), "same device"),
        (lambda there: there.numpy(), "copy it to the host"),
        (lambda there: there.double(), "no float64"),
    ],
)
def test_it_refuses_what_a_gpu_refuses(misuse, words):
    with pretend_device(float64=False):
        there = torch.ones(3).to(DEVICE)
        assert (there * torch.tensor(2))[torch.tensor([0])].tolist() == [2]
        with pytest.raises((RuntimeError, TypeError), match=words):
            misuse(there)


@pytest.mark.parametrize("backend", ["auto", "torch"])
def test_the_search_ops(on_device, backend, monkeypatch):
    def search(xyz):
        centres = ops.gather_points(xyz, ops.farthest_point_sample(xyz, 20))
        return torch.cat([ops.knn(xyz, centres, 4), ops.ball_query(xyz, centres, 0.5, 4)])

    xyz = cloud("lattice", 400).view(2, 200, 3)
    expected = search(xyz)
    monkeypatch.setenv("POINTDET_BACKEND", backend)
    with on_device():
        found = search(xyz.to(DEVICE))
        assert (found.device, found.tolist()) == (DEVICE, expected.tolist())


def train_and_resume(config, work, options, *flags):
    """The losses of two epochs, of which the second is resumed."""
    common = [config, *flags, "--work-dir", str(work), *as_arguments(options)]
    main(["train", *common, "train_cfg.max_epochs=1"])
    main(["train", "--resume", "auto", *common, "train_cfg.max_epochs=2"])
    history = read_checkpoint(work / "epoch_2.pth")["message_hub"]["log_scalars"]
    return history["train/loss"].data[0]


def score_and_detect(config, checkpoint, out, options, scan):
    shown = ["--show-dir", str(out / "shown"), "--work-dir", str(out / "logs")]
    main(["test", config, str(checkpoint), *shown, *as_arguments(options)])
    if scan:
        main(["detect", str(checkpoint), str(scan), "--out", str(out / "found"), "--score-thr=0"])
    metrics = logged_metrics(out / "logs")
    return {name: value for name, value in metrics.items() if "time" not in name}


@torch.no_grad()
def settle_statistics(config, checkpoint, scan):
    """Fit a detector's running statistics to the scan, as `test` and as `detect` prepare it.

    Two steps estimate them badly. PointDet's features then grow a thousandfold with depth, and its
    boxes land outside the scan. 3DETR's scores nearly tie, so that rounding decides its AP.
    """
    model, stored = MODELS.build(config.model), torch.load(checkpoint, weights_only=False)
    model.load_state_dict(stored["state_dict"])
    tested = DATASETS.build(config.test_dataloader.dataset)[0]["inputs"]["points"]
    detector = Detector(checkpoint)
    piece = next(detector.prepare(read_points(scan)).pieces())
    (detected,) = detector.pipeline(piece.points)["inputs"]["points"]
    for points in [tested, detected] * 15:  # each order gives FPS other picks
        model.bbox_head(model.extract_feat({"points": [points[torch.randperm(len(points))]]}))
    torch.save(stored | {"state_dict": model.state_dict()}, checkpoint)


def assert_agrees_with_the_cpu(on_device, config, options, folder, scan=None, settle=False):
    with on_device():
        losses = train_and_resume(config, folder / "there", options)
    checkpoint = folder / "there" / "epoch_2.pth"
    if settle:
        settle_statistics(load_config(config, options), checkpoint, scan)
    with on_device():
        scores = score_and_detect(config, checkpoint, folder / "tested there", options, scan)
    expected = train_and_resume(config, folder / "here", options)
    assert len(losses) == len(expected) == 2
    assert losses[0] == pytest.approx(expected[0], rel=1e-3)
    assert losses[1] == pytest.approx(expected[1], rel=0.02)  # Adam magnifies rounding
    expected = score_and_detect(config, checkpoint, folder / "tested here", options, scan)
    assert scores == pytest.approx(expected, abs=1e-3, nan_ok=True)
    if scan:
        there, here = (folder / f"tested {place}" for place in ("there", "here"))
        assert list(there.glob("shown/*.png"))
        assert_same_findings(there / "found" / scan.stem, here / "found" / scan.stem)


def assert_same_findings(*stems):
    if stems[0].with_suffix(".json").exists():
        there, here = (json.loads(stem.with_suffix(".json").read_text()) for stem in stems)
        there, here = (
            np.array([[*box["centroid"].values(), box["score"]] for box in one["objects"]])
            for one in (there, here)
        )
        assert min(len(there), len(here)) >= 5
        # Untrained scores nearly tie, so rounding may reorder them, or swap the last for another.
        assert (np.abs(there[:, None] - here).max(-1).min(1) < 1e-3).mean() > 0.95
    else:
        there, here = (np.load(stem.with_suffix(".labels.npz"))["labels"] for stem in stems)
        assert (there == here).mean() > 0.999


@pytest.mark.parametrize(
    "config", ["3detr_rooms", "pointdet_rooms-oriented", "ptv1_rooms-seg", "ptv1_objects-cls"]
)
def test_each_family_trains_resumes_tests_and_detects(on_device, config, tmp_path):
    count = "num_objects" if "cls" in config else "num_rooms"
    options = {"train_dataloader.batch_size": 2, "model.test_cfg.score_thr": 0}
    for split, size in (("train", 2), ("val", 1), ("test", 1)):
        options[f"{split}_dataloader.dataset.{count}"] = size
        if "cls" not in config:
            options[f"{split}_dataloader.dataset.data_root"] = tmp_path / "rooms"
    if "ptv1" in config:
        del options["model.test_cfg.score_thr"]
    if "cls" in config:
        options |= {"model.cls_head.dropout": 0, "train_dataloader.batch_size": 6}
        options |= {"train_dataloader.dataset.num_objects": 6}
    room = generate_room(5, 3000).points
    scan = "cls" not in config and write_cloud(tmp_path / "a.ply", room[:, :3], room[:, 3:] / 255)
    assert_agrees_with_the_cpu(on_device, config, options, tmp_path, scan)


@pytest.mark.skipif(not MMCV_LITE, reason="compiled mmcv keeps the calls on a GPU for itself")
def test_a_stock_model_trains_and_tests(on_device, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_benchmark(tmp_path / "data" / "scannet", "scannet", count=1, empty_last=False)
    config = "mmdet3d::votenet/votenet_8xb8_scannet-3d.py"
    options = {"train_cfg.max_epochs": 1, "train_dataloader.dataset.times": 1}
    options |= {f"{split}_dataloader.num_workers": 0 for split in ("train", "val")}
    with on_device():
        main(["train", config, "--work-dir", "work", *as_arguments(options)])
    weights = read_checkpoint("work/epoch_1.pth")["state_dict"].values()
    assert all(weight.isfinite().all() for weight in weights)


def test_the_walk_through_on_scans_of_ones_own(on_device, trained, tmp_path):
    points = np.column_stack(yard(100)[:2])
    expected = Detector(trained, device="cpu")(points)
    with on_device():
        scans, out = write_yards(tmp_path / "scans", 3), tmp_path / "set"
        main(["create-data", "custom", str(scans), "--out", str(out)])
        short = {"train_cfg.max_epochs": 1, "train_dataloader.dataset.times": 1}
        tuning = ["--finetune", str(trained), "--work-dir", str(tmp_path / "run")]
        main(["train", str(out / "config.py"), *tuning, *as_arguments(short)])
        found = Detector(trained)(points)
    assert list(tmp_path.glob("run/pictures/*.png"))
    assert len(expected.boxes) >= 4
    assert_allclose(found.boxes, expected.boxes, atol=1e-3)


def test_the_doctor_checks_it(on_device, capsys):
    with on_device():
        main(["doctor", "--check"])
    printed = capsys.readouterr().out
    assert [device.count(" ms") for device in printed.split("\nmeta ")] == [13, 13]


def test_the_doctor_notices_a_wrong_op(monkeypatch):
    monkeypatch.setattr("pointdet_plugin.ops.overlap.where", lambda apart, _, area: area / 2)
    with pretend_device(), pytest.raises(SystemExit, match="GIoU's gradient fails on cpu"):
        main(["doctor", "--check"])


@pytest.mark.parametrize(("machine", "flags"), [("meta", ["--device=cpu"]), ("mps", [])])
def test_the_cpu_is_used_if_asked_for_and_on_a_mac(machine, flags, tmp_path, monkeypatch):
    from ..cli.test_train_and_test import rooms_arguments

    arguments = rooms_arguments(tmp_path, {"train_cfg.max_epochs": 1, "val_cfg.fp16": True})
    with pretend_device() as device, monkeypatch.context() as patch:
        patch.setattr("mmengine.device.utils.DEVICE", machine)
        main(["train", "3detr_rooms", *flags, *arguments])
    assert device.op_count == 0
    assert "device=" not in read_checkpoint(tmp_path / "work/epoch_1.pth")["meta"]["cfg"]


def test_a_missing_device_is_named(trained):
    with pytest.raises(ValueError, match="the device cuda:99 cannot be used"):
        Detector(trained, device="cuda:99")


@pytest.mark.slow
@pytest.mark.parametrize("dataset", ["scannet", "sunrgbd"])
@pytest.mark.parametrize("model", ["3detr-m", "pointdet"])
def test_full_detectors_on_real_scans(on_device, real_data, model, dataset, tmp_path):
    options = data_options(real_data / dataset, dataset) | {"model.test_cfg.score_thr": 0}
    options |= {f"{split}_dataloader.num_workers": 0 for split in ("train", "val", "test")}
    options |= NO_DROPOUT if model == "3detr-m" else {}
    scan = next((real_data / dataset / "points").glob("*.bin"))
    config = f"{model}_1xb8_{dataset}-3d"
    assert_agrees_with_the_cpu(on_device, config, options, tmp_path, scan, settle=True)


@pytest.mark.slow
def test_the_full_segmentor_on_real_frames(on_device, real_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write_benchmark(tmp_path / "data" / "s3dis", "s3dis", count=1)
    frame = np.load(min((real_data / "nyu" / "val").glob("*.npz")))
    scan = folder / "points" / "scan0.bin"
    np.pad(frame["points"], ((0, 0), (0, 3)), constant_values=128).astype("f4").tofile(scan)
    (frame["point_labels"].astype("i8") % 13).tofile(folder / "semantic_mask" / "scan0.bin")
    options = {f"{split}_dataloader.num_workers": 0 for split in ("train", "val", "test")}
    options["train_dataloader.dataset.times"] = 1
    options["train_dataloader.dataset.dataset.ann_files"] = "s3dis_infos_Area_1.pkl"
    assert_agrees_with_the_cpu(on_device, "ptv1_4xb4_s3dis-seg", options, tmp_path, scan)
