import math
import shutil
import subprocess
import sys
import zipfile

import pytest
import torch
from mmdet3d.registry import DATASETS, MODELS, PARAM_SCHEDULERS
from mmengine.config import Config

from pointdet_plugin import config_path

from .helpers import ROOT, data_options, load_config, write_benchmark

CONFIGS = sorted((ROOT / "configs").glob("[!_]*/*.py"))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_every_config_builds_and_survives_being_saved(path):
    assert config_path(path.stem) == config_path(f"{path.parent.name}/{path.name}") == str(path)
    config = load_config(path)
    assert Config.fromstring(config.pretty_text, ".py").model == config.model
    assert (config.runner_type, config.default_hooks.checkpoint.rule) == (
        "mmdet3d.PointRunner",
        "greater",
    )
    assert config.default_hooks.checkpoint.save_best in ("mAP_0.25", "miou", "accuracy")
    assert sum(parameter.numel() for parameter in MODELS.build(config.model).parameters()) > 0


@pytest.mark.parametrize(("dataset", "point_count"), [("scannet", 40000), ("sunrgbd", 20000)])
@pytest.mark.parametrize(("model", "channels"), [("3detr", 3), ("3detr-m-color", 6)])
def test_benchmark_pipelines(tmp_path, model, channels, dataset, point_count):
    folder = write_benchmark(tmp_path, dataset, num_points=50000)
    config = load_config(f"{model}_1xb8_{dataset}-3d", data_options(folder, dataset))
    train, val = (
        DATASETS.build(config[f"{split}_dataloader"].dataset) for split in ("train", "val")
    )
    assert len(train[1]["data_samples"].gt_instances_3d.labels_3d) == 0
    assert not torch.equal(train[0]["inputs"]["points"], train[0]["inputs"]["points"])
    assert torch.equal(val[0]["inputs"]["points"], val[0]["inputs"]["points"])
    for points in (train[0]["inputs"]["points"], val[0]["inputs"]["points"]):
        assert points.shape == (point_count, channels)
        assert (points[:, 3:].abs() < 0.7).all()


@pytest.mark.parametrize("dataset", ["scannet", "sunrgbd"])
def test_pointdet_gets_its_height_after_every_augmentation(tmp_path, dataset):
    folder = write_benchmark(tmp_path, dataset)
    config = load_config(f"pointdet_1xb8_{dataset}-3d", data_options(folder, dataset))
    for split in ("train", "val"):
        points = DATASETS.build(config[f"{split}_dataloader"].dataset)[0]["inputs"]["points"]
        assert points.shape[1] == config.model.backbone.in_channels
        assert (points[:, 3] - points[:, 2]).std() < 1e-5
        assert points[:, 4:].abs().max() <= 0.5


@pytest.mark.parametrize(("dataset", "peak"), [("scannet", 5e-4), ("sunrgbd", 7e-4)])
def test_the_learning_rate_follows_the_published_schedule(dataset, peak):
    config, steps = load_config(f"3detr-m_1xb8_{dataset}-3d"), 20
    optimizer = torch.optim.SGD([torch.ones(1)], lr=config.optim_wrapper.optimizer.lr)
    defaults = {"optimizer": optimizer, "epoch_length": steps, "end": config.train_cfg.max_epochs}
    schedulers = [
        PARAM_SCHEDULERS.build(defaults | settings) for settings in config.param_scheduler
    ]
    for step in range(1080 * steps):
        epoch = step / steps
        progress = epoch / 9 if epoch < 9 else (1 + math.cos(math.pi * epoch / 1080)) / 2
        assert abs(optimizer.param_groups[0]["lr"] / (1e-6 + (peak - 1e-6) * progress) - 1) < 0.01
        optimizer.step()
        for scheduler in schedulers:
            scheduler.step()


def test_the_wheel_ships_the_configs_and_the_command(tmp_path):
    pytest.importorskip("build")
    source = tmp_path / "source"
    for folder in ("pointdet_plugin", "configs"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        names = set(wheel.namelist())
        entry_points = wheel.read(next(name for name in names if name.endswith("entry_points.txt")))
    for path in (ROOT / "configs").rglob("*.py"):
        assert f"pointdet_plugin/{path.relative_to(ROOT).as_posix()}" in names
    assert "pointdet_plugin/visualization/page.html" in names
    assert b"pointdet = pointdet_plugin.cli:main" in entry_points
