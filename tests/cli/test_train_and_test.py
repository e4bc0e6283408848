import math

import pytest
import torch

from pointdet_plugin import config_path
from pointdet_plugin.checkpoints.unpickling import load_restricted
from pointdet_plugin.cli import main

from ..helpers import (
    ROOT,
    as_arguments,
    data_options,
    logged_metrics,
    run_tool,
    small_model,
    write_benchmark,
)

FEW_ROOMS = {"train": 8, "val": 3, "test": 3}


def rooms_arguments(tmp_path, options=None):
    settings = {"train_cfg.max_epochs": 2}
    for split, count in FEW_ROOMS.items():
        settings[f"{split}_dataloader.dataset.data_root"] = tmp_path / "rooms"
        settings[f"{split}_dataloader.dataset.num_rooms"] = count
    return ["--work-dir", str(tmp_path / "work"), *as_arguments(settings | (options or {}))]


def train_resume_and_test(folder, dataset, model, work_dir, batch_size, run):
    config = config_path(f"{model}_1xb8_{dataset}-3d")
    options = data_options(folder, dataset) | {"train_dataloader.batch_size": batch_size}
    common = ["--work-dir", str(work_dir), *as_arguments(options)]
    run("train", config, *common, "train_cfg.max_epochs=1")
    run("train", config, "--resume", *common, "train_cfg.max_epochs=2")
    first, second = (load_restricted(work_dir / f"epoch_{epoch}.pth") for epoch in (1, 2))
    assert [
        max(state["step"] for state in saved["optimizer"]["state"].values())
        for saved in (first, second)
    ] == [1, 2]
    assert len(second["message_hub"]["log_scalars"]["train/loss"].data[0]) == 2
    assert (
        first["message_hub"]["log_scalars"]["train/loss"].data[0][0]
        == second["message_hub"]["log_scalars"]["train/loss"].data[0][0]
    )
    assert all(value.isfinite().all() for value in second["state_dict"].values())

    run("test", config, str(work_dir / "epoch_2.pth"), *common)
    assert math.isfinite(logged_metrics(work_dir)["mAP_0.25"])


@pytest.mark.parametrize(
    ("model", "dataset"),
    [
        ("3detr-m", "scannet"),
        ("3detr-m-color", "sunrgbd"),
        ("pointdet", "scannet"),
        ("pointdet", "sunrgbd"),
    ],
)
def test_benchmark_configs_on_generated_rooms(tmp_path, model, dataset):
    folder = write_benchmark(tmp_path / "data", dataset)
    train_resume_and_test(folder, dataset, model, tmp_path / "work", 2, lambda *words: main(words))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["3detr", "3detr-m", "pointdet"])
@pytest.mark.parametrize("dataset", ["scannet", "sunrgbd"])
def test_benchmark_configs_on_real_scans(tmp_path, real_data, model, dataset):
    def run(subcommand, *arguments):
        run_tool(f"{subcommand}.py", *arguments)

    train_resume_and_test(real_data / dataset, dataset, model, tmp_path, 1, run)


@pytest.mark.slow
@pytest.mark.parametrize(("dataset", "metric"), [("scannet", "mAP_0.25"), ("sunrgbd", "mAP_0.50")])
def test_a_reduced_model_fits_a_real_scan(tmp_path, real_data, dataset, metric):
    config = f"3detr_fit-one-{dataset}"
    common = [
        "--work-dir",
        str(tmp_path),
        *as_arguments(data_options(real_data / dataset, dataset)),
    ]
    main(["train", config, *common])
    main(["test", config, (tmp_path / "last_checkpoint").read_text(), *common])
    assert logged_metrics(tmp_path)[metric] >= 0.9


def test_the_demo_prints_its_table_and_tests_repeatably(tmp_path):
    printed = run_tool("train.py", ROOT / "configs/demo/3detr_rooms.py", *rooms_arguments(tmp_path))
    assert "| Overall" in printed
    scores = []
    for options in ({}, {"randomness.seed": 7, "test_dataloader.num_workers": 1}):
        options = options | {
            "test_evaluator.iou_thr": 0.01,
            "work_dir": tmp_path / str(len(scores)),
        }
        main(
            [
                "test",
                "3detr_rooms",
                str(tmp_path / "work/epoch_2.pth"),
                *rooms_arguments(tmp_path, options)[2:],
            ]
        )
        scores.append(logged_metrics(options["work_dir"])["mAP_0.01"])
    assert scores[0] == scores[1] > 0


def test_the_stock_metric_gives_the_same_score(tmp_path):
    torch.save({"state_dict": small_model().state_dict()}, tmp_path / "model.pth")
    scores = []
    for metric in ("IndoorAPMetric", "IndoorMetric"):
        options = {
            "test_evaluator.type": metric,
            "test_evaluator.iou_thr": 0.01,
            "work_dir": tmp_path / metric,
        }
        main(
            [
                "test",
                "3detr_rooms",
                str(tmp_path / "model.pth"),
                *rooms_arguments(tmp_path, options)[2:],
            ]
        )
        scores.append(logged_metrics(tmp_path / metric)["mAR_0.01"])
    assert scores[0] == pytest.approx(scores[1])
    assert scores[0] > 0


def test_a_wrong_class_count_stops_before_training(tmp_path):
    with pytest.raises(ValueError, match=r"set model\.bbox_head\.num_classes=6"):
        main(
            ["train", "3detr_rooms", *rooms_arguments(tmp_path, {"model.bbox_head.num_classes": 5})]
        )


def test_a_checkpoint_of_another_model_is_not_tested(tmp_path):
    other = small_model({"bbox_head.decoder.num_layers": 1})
    torch.save({"state_dict": other.state_dict()}, tmp_path / "other.pth")
    with pytest.raises(ValueError, match=r"missing: bbox_head\.decoder\.layers\.1"):
        main(["test", "3detr_rooms", str(tmp_path / "other.pth"), *rooms_arguments(tmp_path)])


def test_an_unknown_config_lists_the_shipped_ones(capsys):
    with pytest.raises(SystemExit):
        main(["train", "3detr"])
    assert "3detr_1xb8_scannet-3d" in capsys.readouterr().err
