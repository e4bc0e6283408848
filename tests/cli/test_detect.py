import json

import mmengine
import numpy as np
import pytest
from matplotlib.image import imread

from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main
from pointdet_plugin.io import read_labels

from ..apis.test_detector import untrained
from ..helpers import as_arguments, data_options, run_tool, write_benchmark
from ..scans import found_share, write_cloud, write_yards, yard
from .test_train_and_test import rooms_arguments

XYZ, RGB, BOXES, NAMES = yard(100)


def detect(checkpoint, *arguments):
    main(["detect", *map(str, (checkpoint, *arguments))])


def test_from_labelled_files_to_boxes_on_an_unseen_scan(trained, tmp_path):
    printed = run_tool(
        "detect.py", trained, write_cloud(tmp_path / "new.ply", XYZ, RGB), "--out", tmp_path
    )
    assert "new.ply: 4,600 points: 2 " in printed
    assert found_share(*read_labels(tmp_path / "new.json"), BOXES, NAMES) == 1
    assert json.loads((tmp_path / "new.json").read_text())["objects"][0]["score"] > 0.4
    assert imread(tmp_path / "new.png").std() > 0.05
    assert (tmp_path / "new.html").stat().st_size > 1e6
    main(
        ["create-data", "custom", str(tmp_path), "--out", f"{tmp_path}/again", "--use-predictions"]
    )
    assert (tmp_path / "again" / "config.py").exists()


def test_a_bad_file_loses_no_other(trained, tmp_path, capsys):
    for name in ("a.ply", "b.ply", "c.ply", "c.csv"):
        write_cloud(tmp_path / name, XYZ, RGB)
    (tmp_path / "a.txt").write_text("1 2 3 4 5 6 0 crate\n")
    (tmp_path / "b.ply").write_bytes((tmp_path / "b.ply").read_bytes()[:900])
    with pytest.raises(SystemExit, match="2 failed"):
        detect(
            trained, tmp_path, tmp_path / "gone.ply", "--out", tmp_path / "out", "--formats", "json"
        )
    written = sorted(path.name for path in (tmp_path / "out").glob("*.json"))
    assert written == ["_classes.json", "a.json", "c.csv.json", "c.ply.json"]
    printed = capsys.readouterr()
    assert "b.ply cannot be read" in printed.err
    assert "[4/5]" in printed.out


def test_corrected_labels_are_not_overwritten(trained, tmp_path):
    arguments = write_cloud(tmp_path / "a.ply", XYZ, RGB), "--out", tmp_path, "--formats", "json"
    detect(trained, *arguments)
    detect(trained, *arguments)
    corrected = (tmp_path / "a.json").read_text().replace("crate", "box")
    (tmp_path / "a.json").write_text(corrected)
    with pytest.raises(SystemExit):
        detect(trained, *arguments)
    assert (tmp_path / "a.json").read_text() == corrected
    detect(trained, *arguments, "--overwrite")
    assert "crate" in read_labels(tmp_path / "a.json").names


def test_a_segmentor_writes_each_points_label(tmp_path):
    checkpoint = untrained(tmp_path / "a.pth", "ptv1_rooms-seg")
    detect(checkpoint, write_cloud(tmp_path / "a.ply", XYZ, RGB), "--out", tmp_path / "out")
    saved = np.load(tmp_path / "out" / "a.labels.npz")
    assert (saved["labels"].shape, saved["classes"][-1]) == ((len(XYZ),), "wall")
    assert {path.suffix for path in (tmp_path / "out").glob("a.*")} == {".npz", ".png", ".html"}


def test_show_dir_draws_and_saves_every_scene(trained, tmp_path):
    config = trained.parents[1] / "set" / "config.py"
    main(
        [
            "test",
            str(config),
            str(trained),
            "--show-dir",
            str(tmp_path / "shown"),
            "--work-dir",
            str(tmp_path),
        ]
    )
    pictures = sorted((tmp_path / "shown").glob("*.png"))
    assert len(pictures) == len(mmengine.load(config.with_name("infos_val.pkl"))["data_list"]) > 1
    assert imread(pictures[0]).shape[1] > 2 * imread(pictures[0]).shape[0]  # found, and true
    assert set(read_labels(pictures[0].with_suffix(".json")).names) == {"crate", "post"}
    assert not (tmp_path / "predictions").exists()


@pytest.mark.parametrize("dataset", ["scannet", "sunrgbd"])
def test_predictions_are_saved_for_a_split_without_labels(tmp_path, dataset):
    folder, config = write_benchmark(tmp_path / "data", dataset), f"3detr-m_1xb8_{dataset}-3d"
    infos = mmengine.load(folder / f"{dataset}_infos.pkl")
    for entry in infos["data_list"]:
        del entry["instances"], entry["pts_semantic_mask_path"], entry["pts_instance_mask_path"]
    mmengine.dump(infos, folder / f"{dataset}_infos.pkl")
    checkpoint = untrained(tmp_path / "a.pth", config)
    main(
        [
            "test",
            config,
            str(checkpoint),
            "--work-dir",
            str(tmp_path),
            *as_arguments(data_options(folder, dataset)),
        ]
    )
    assert len(read_labels(tmp_path / "predictions" / "scan1.json", angles="degrees").names) > 0


def test_fine_tuning_to_other_classes_is_one_flag(trained, tmp_path, capsys):
    scans = write_yards(tmp_path / "scans", 3, rename={"post": "crate"})
    main(["create-data", "custom", str(scans), "--out", str(tmp_path / "set")])
    short = {
        "train_cfg.max_epochs": 1,
        "train_dataloader.dataset.times": 1,
        "optim_wrapper.optimizer.lr": 0,
    }
    main(
        [
            "train",
            f"{tmp_path}/set/config.py",
            "--finetune",
            str(trained),
            "--work-dir",
            str(tmp_path / "run"),
            *as_arguments(short),
        ]
    )
    assert "bbox_head.proposal_branches.classes.out.weight" in capsys.readouterr().out
    before, after = (
        read_checkpoint(path)["state_dict"] for path in (trained, tmp_path / "run/epoch_1.pth")
    )
    name = "bbox_head.projection.linears.0.weight"
    assert before[name].equal(after[name])


@pytest.mark.slow
@pytest.mark.parametrize("scale", [0.05, 20])
def test_objects_of_any_size_are_learned(tmp_path, monkeypatch, scale):
    monkeypatch.chdir(tmp_path)
    main(
        ["create-data", "custom", str(write_yards(tmp_path / "scans", 20, scale)), "--out", "mine"]
    )
    short = {"train_cfg.max_epochs": 3, "train_dataloader.dataset.times": 12}
    main(["train", "mine/config.py", *as_arguments(short)])
    xyz, rgb, boxes, names = yard(100, scale)
    detect("work_dirs/mine/epoch_3.pth", write_cloud(tmp_path / "new.ply", xyz, rgb))
    assert found_share(*read_labels("detections/new.json"), boxes, names) == 1


def test_show_dir_draws_a_segmentors_labels(tmp_path):
    checkpoint = untrained(tmp_path / "a.pth", "ptv1_rooms-seg")
    shown = tmp_path / "shown"
    main(
        [
            "test",
            "ptv1_rooms-seg",
            str(checkpoint),
            "--show-dir",
            str(shown),
            *rooms_arguments(tmp_path),
        ]
    )
    assert np.load(shown / "room_00002.npy").shape == (4096,)
    assert len(list(shown.glob("*.png"))) == 3
