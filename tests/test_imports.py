"""What each import loads. Every case needs a process of its own."""

import subprocess
import sys
from pathlib import Path

import mmdet3d
import pytest

from pointdet_plugin import config_path
from pointdet_plugin.cli import SUBCOMMANDS

from .cli.test_train_and_test import rooms_arguments
from .helpers import MMCV_LITE

OPENMMLAB = {"mmcv", "mmdet", "mmdet3d", "mmengine"}


def run(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def loaded_by(code):
    return set(run("-c", f"{code}\nimport sys; print(*sys.modules)").split())


@pytest.mark.parametrize("subcommand", ["", *SUBCOMMANDS, "create-data custom"])
def test_help_loads_nothing_heavy(subcommand):
    code = (
        "import contextlib; from pointdet_plugin.cli import main\n"
        f"with contextlib.suppress(SystemExit): main({[*subcommand.split(), '--help']})"
    )
    loaded = loaded_by(code)
    assert "usage:" in loaded
    assert not loaded & {"torch", "scipy", "numba", "pandas", "matplotlib", *OPENMMLAB}


@pytest.mark.parametrize(
    ("module", "absent"), [("io", {"torch", *OPENMMLAB}), ("ops", OPENMMLAB), ("layers", OPENMMLAB)]
)
def test_a_low_layer_loads_no_higher_one(module, absent):
    assert not loaded_by(f"import pointdet_plugin.{module}") & absent


IS_REGISTERED = """
from mmdet3d.registry import DATASETS, METRICS, MODELS, RUNNERS
names = {MODELS: "PointDetHead", DATASETS: "ScansDataset", METRICS: "IndoorAPMetric"}
assert all(name in registry.module_dict for registry, name in names.items())
assert "PointRunner" in RUNNERS.module_dict
"""
FIRST_IMPORTS = [
    "import pointdet_plugin",
    "import mmdet3d.registry, pointdet_plugin",
    "import mmengine; mmengine.Config.fromfile({config!r})",
    "from pointdet_plugin.structures import depth_boxes",
    "from pointdet_plugin.datasets import ScansDataset",
    "from pointdet_plugin.models.assigners import SetAssigner3D",
    "from pointdet_plugin.engine.muon import MuonAdamW",
    "import pointdet_plugin.checkpoints.conversion",
    "import pointdet_plugin, torch; from mmcv.ops import furthest_point_sample as sample; "
    "assert sample(torch.eye(3)[None], 2).tolist() == [[0, 1]]",
]


@pytest.mark.parametrize("first", FIRST_IMPORTS, ids=range(len(FIRST_IMPORTS)))
def test_the_parts_are_registered_after_any_first_import(first):
    run("-c", first.format(config=config_path("3detr_rooms")) + IS_REGISTERED)


def test_mmdetection3ds_own_script_trains_our_config(tmp_path):
    script = Path(mmdet3d.__file__).parent / ".mim" / "tools" / "train.py"
    if MMCV_LITE:  # mmdet3d itself cannot be imported then, so the docs add a line
        script, text = tmp_path / "train.py", script.read_text()
        script.write_text(f"import pointdet_plugin\n{text}")
    run(script, config_path("3detr_rooms"), *rooms_arguments(tmp_path))
    assert (tmp_path / "work" / "epoch_2.pth").exists()
