"""`detect` and `test` replace only their own output, and predictions do not pass for labels."""

import json
import math
import shutil
from pathlib import Path

import mmengine
import numpy as np
import pytest
import torch
from matplotlib.image import imread, imsave

from pointdet_plugin import Detector
from pointdet_plugin.cli import main
from pointdet_plugin.evaluation import IndoorAPMetric
from pointdet_plugin.io import read_labels
from pointdet_plugin.preparation.custom import create_custom_data

from ..apis.test_detector import untrained
from ..released.archive import unpack_format_1
from ..scans import write_cloud, write_json_labels, yard

MODEL = "run/epoch_2.pth"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """It has `scan.npy`, and an earlier release's results for it in `found/`."""
    monkeypatch.chdir(unpack_format_1(tmp_path))


def detect(arguments, model=MODEL):
    main(["detect", str(model), *arguments.split()])


def run_test(*arguments):
    main(["test", "tiny.py", MODEL, "--work-dir", "tested", *arguments])


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def assert_refused(arguments, folder):
    before = contents(folder)
    with pytest.raises(SystemExit, match="1 failed"):
        detect(f"{arguments} --out {folder}")
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["scan.png", "scan.html"])
def test_a_users_file_of_the_same_name_is_kept(name, capsys):
    Path("out").mkdir()
    imsave(f"out/{name}", np.ones((4, 4, 3)), format="png")
    assert_refused("scan.npy", "out")
    assert name in capsys.readouterr().err


def test_an_edited_picture_is_kept():
    detect("scan.npy --out out --formats png")
    imsave("out/scan.png", imread("out/scan.png")[:100])
    assert_refused("scan.npy", "out")


@pytest.mark.parametrize("folder", ["out", "found"])
def test_another_scan_of_the_same_name_replaces_nothing(folder):
    detect("scan.npy --out out --formats json")
    write_cloud(Path("b/scan.npy"), *yard(1)[:2])
    assert_refused("b/scan.npy", folder)


def test_a_scan_with_a_long_name():
    detect(f"{shutil.copy('scan.npy', 'a' * 200 + '.npy')} --out out")
    assert len(list(Path("out").glob("a*"))) == 3


def test_an_earlier_releases_results_are_replaced():
    before = contents("found")
    detect("scan.npy --out found --score-thr 0.7")
    after = contents("found")
    assert {path.suffix for path in before if before[path] != after[path]} == {
        ".json",
        ".png",
        ".html",
    }


def test_a_second_model_replaces_the_results_and_adds_its_classes():
    detect(
        "scan.npy --out found --formats json --score-thr 0 --any-size",
        untrained(Path("b.pth"), "pointdet_rooms"),
    )
    names = set(read_labels("found/scan.json").names)
    listed = json.loads(Path("found/_classes.json").read_text())["classes"]
    assert {entry["name"] for entry in listed} >= names | {"crate", "post"} > {"crate", "post"}
    assert len({entry["id"] for entry in listed}) == len(listed)


def test_a_segmentors_result_is_no_scan_and_is_kept_once_corrected():
    model = untrained(Path("b.pth"), "ptv1_rooms-seg")
    write_cloud(Path("scans/a.ply"), *yard(1)[:2])
    for _ in range(2):
        detect("scans --out scans --formats json", model)
    np.savez_compressed("scans/a.labels.npz", labels=[1], classes=["floor", "wall"])
    with pytest.raises(SystemExit, match="1 failed"):
        detect("scans --out scans --formats json", model)
    assert np.load("scans/a.labels.npz")["labels"].tolist() == [1]


@pytest.mark.parametrize("place", ["scans", "scans/labels"])
def test_true_labels_outlast_predictions_among_the_scans(place):
    xyz, rgb, boxes, _ = yard(0)
    write_cloud(Path("scans/a.ply"), xyz, rgb)
    write_cloud(Path("scans/b.ply"), xyz, rgb)
    write_json_labels(Path(place, "a.json"), boxes, ["true"] * 4, degrees=False)
    detect(f"scans{'/b.ply' * (place == 'scans')} --out scans --formats json")
    report = create_custom_data("scans", "new/set")
    assert report.class_counts["train"] == {"true": 4}
    assert "--use-predictions: b.json" in " ".join(report.notes)
    instances = mmengine.load("new/set/infos_train.pkl")["data_list"][0]["instances"]
    assert [one["bbox_3d"][6] for one in instances] == pytest.approx(boxes[:, 6])
    report = create_custom_data("scans", "other/set", use_predictions=True, val_share=0)
    assert report.class_counts["train"].keys() == {"true", "crate", "post"}
    assert report.class_counts["train"]["true"] == 4


def test_settings_that_an_earlier_release_left_do_not_change_a_users_angles():
    boxes = yard(0)[2]
    path = write_json_labels(Path("found/a.json"), boxes, "abcd", degrees=False)
    assert read_labels(path).boxes == pytest.approx(boxes)


def resave_as_labelcloud(start, path):
    """Start it in a folder, open a file and save it. Gives the yaws that it showed."""
    settings_file = Path(start, "labels", "_classes.json")
    settings = json.loads(settings_file.read_text()) if settings_file.exists() else {}
    settings = {"format": "centroid_rel"} | settings | {"created_with": {"name": "labelCloud"}}
    settings_file.parent.mkdir(exist_ok=True)
    settings_file.write_text(json.dumps(settings))
    objects = json.loads(path.read_text())["objects"]
    path.write_text(json.dumps({"objects": objects}))
    unit = 1 if settings["format"] == "centroid_rel" else math.pi / 180
    return np.array([one["rotations"]["z"] * unit for one in objects])


@pytest.mark.parametrize(
    ("form", "out", "start"),
    [
        (None, "out", "out"),
        (None, "labels", "."),
        ("centroid_rel", "out", "."),
        ("centroid_rel", "labels", "."),
        ("centroid_abs", "out", "."),
    ],
)
def test_a_round_trip_through_labelcloud(form, out, start):
    if form:
        Path("labels").mkdir()
        Path("labels/_classes.json").write_text(json.dumps({"format": form, "created_with": {}}))
    detect(f"scan.npy --out {out} --formats json")
    boxes = Detector(MODEL)("scan.npy").boxes
    shown = resave_as_labelcloud(start, Path(out, "scan.json"))
    assert np.exp(1j * shown) == pytest.approx(np.exp(1j * boxes[:, 6]), abs=1e-5)
    assert read_labels(Path(out, "scan.json")).boxes == pytest.approx(boxes, abs=1e-5)


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_memory_running_out_is_named_and_the_others_go_on(monkeypatch, capsys, error):
    call = Detector.run

    def fail_once(*_, **__):
        monkeypatch.setattr(Detector, "run", call)
        raise error

    monkeypatch.setattr(Detector, "run", fail_once)
    with pytest.raises(SystemExit, match="1 failed"):
        detect(f"scan.npy {shutil.copy('scan.npy', 'next.npy')} --out out --formats json")
    assert "scan.npy does not fit in memory" in capsys.readouterr().err
    assert len(read_labels("out/next.json").names) == 4


@pytest.mark.parametrize("suffix", [".json", ".png"])
def test_show_dir_replaces_only_its_own_files(suffix):
    for _ in range(2):
        run_test("--show-dir", "shown")
    Path(f"shown/0004_yard2_ply{suffix}").write_text("corrected")
    before = contents("shown")
    with pytest.raises((FileExistsError, SystemExit), match=f"0004_yard2_ply{suffix} was edited"):
        run_test("--show-dir", "shown")
    assert contents("shown") == before


def test_a_picture_in_the_way_is_kept_and_stops_no_run():
    (picture := Path("tested/pictures/0004_yard2_ply.png")).parent.mkdir(parents=True)
    picture.write_text("mine")
    run_test()
    assert picture.read_bytes() == b"mine"


def test_the_saved_predictions_are_those_that_are_scored(monkeypatch):
    scored = []
    monkeypatch.setattr(IndoorAPMetric, "compute_metrics", lambda _, all: scored.extend(all) or {})
    run_test("--show-dir", "shown")
    saved = json.loads(Path("shown/0004_yard2_ply.json").read_text())["objects"]
    scores = torch.tensor([one["score"] for one in saved])
    torch.testing.assert_close(scores, scored[0][1]["scores_3d"])
