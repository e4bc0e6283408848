"""Stock, mixed and Point Transformer configs through the tools, from a folder that has `data/`."""

import json
import math
from statistics import fmean

import pytest

from pointdet_plugin.cli import main

from ..helpers import (
    ROOT,
    as_arguments,
    load_config,
    logged_metrics,
    run_tool,
    write_benchmark,
    write_modelnet,
)

STOCK = [
    "mmdet3d::votenet/votenet_8xb8_scannet-3d.py",
    "mmdet3d::groupfree3d/groupfree3d_head-L6-O256_4xb8_scannet-seg.py",
    "mmdet3d::h3dnet/h3dnet_8xb3_scannet-seg.py",
    "mmdet3d::pointnet2/pointnet2_ssg_2xb16-cosine-200e_scannet-seg.py",
]
MIXED = sorted(path.stem for path in (ROOT / "configs" / "mix").glob("*.py"))
OURS = sorted(path.stem for path in (ROOT / "configs" / "point_transformer").glob("*.py"))


def train_and_test(config, steps, run, tmp_path, workers=1):
    """Changes only the loader, the length and the logging. Gives each step's loss."""
    dataset = next(name for name in ("scannet", "sunrgbd", "s3dis", "modelnet40") if name in config)
    folder = tmp_path / "data" / dataset
    if dataset == "modelnet40":
        write_modelnet(folder, "text", class_count=40)
    else:
        write_benchmark(folder, dataset, num_points=8000, empty_last=False)

    options = {
        "train_dataloader.batch_size": 2,
        "train_dataloader.sampler.type": "InfiniteSampler",
        "train_cfg._delete_": True,
        "train_cfg.type": "IterBasedTrainLoop",
        "train_cfg.max_iters": steps,
        "default_hooks.logger.interval": 1,
        "default_hooks.checkpoint.by_epoch": False,
        "default_hooks.checkpoint.interval": steps,
        "log_processor.by_epoch": False,
        "log_processor.window_size": 1,
        "randomness.seed": 0,
        "train_dataloader.num_workers": workers,
    }
    run("train", config, "--work-dir", "trained", *as_arguments(options))
    # So that a barely trained detector finds something.
    lenient = as_arguments({"test_evaluator.iou_thr": 0.01, "model.test_cfg.score_thr": 0})
    detects = "bbox_head" in load_config(config).model or "h3dnet" in config
    run("test", config, f"trained/iter_{steps}.pth", "--work-dir", "tested", *lenient * detects)

    assert not (tmp_path / "tested" / "predictions").exists()  # there are labels
    metrics = logged_metrics(tmp_path / "tested")
    headline = next(key for key in ("miou", "accuracy", "mAR_0.01") if key in metrics)
    assert 0 < metrics[headline] <= 1
    lines = next(tmp_path.glob("trained/*/vis_data/scalars.json")).read_text().splitlines()
    return [entry["loss"] for entry in map(json.loads, lines) if "loss" in entry]


@pytest.mark.slow
@pytest.mark.parametrize("config", STOCK + MIXED + OURS)
def test_the_loss_falls(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(subcommand, *arguments):
        run_tool(f"{subcommand}.py", *arguments)

    # At this batch size, the loss of a voting model jumps by a third from step to step.
    steps = 48 if "votenet" in config or "h3dnet" in config else 16
    losses = train_and_test(config, steps, run, tmp_path)
    early, late = fmean(losses[: steps // 4]), fmean(losses[-steps // 4 :])
    print(f"{config}: {early:.2f} to {late:.2f}")
    assert late < early


@pytest.mark.parametrize(
    "config", [STOCK[0], *MIXED, "ptv1_4xb4_s3dis-seg", "ptv1_1xb32_modelnet40-cls"]
)
def test_one_step_and_a_test_run(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (loss,) = train_and_test(config, 1, lambda *words: main(words), tmp_path, workers=0)
    assert math.isfinite(loss)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "metric", "least"),
    [("ptv1_rooms-seg", "miou", 0.85), ("ptv1_objects-cls", "accuracy", 0.9)],
)
def test_a_reduced_model_learns_generated_data(config, metric, least, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["train", config, "--work-dir", "work"])
    main(
        ["test", config, (tmp_path / "work" / "last_checkpoint").read_text(), "--work-dir", "work"]
    )
    assert logged_metrics("work")[metric] >= least
