"""Installs into a new environment, as a user would. Each case takes minutes and needs PyPI."""

import subprocess
import sys

import pytest
import torch

from .cli.test_train_and_test import rooms_arguments
from .helpers import ROOT
from .scans import write_cloud, yard


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_trains_and_detects(tmp_path, source):
    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    run(sys.executable, "-m", "venv", "env")
    wanted = f"pointdet-plugin[lite] @ git+file://localhost{ROOT}"  # older pips need a host
    if source == "wheel":
        run("git", "clone", ROOT, "source")
        run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", "source")
        wanted = f"{next(tmp_path.glob('dist/*.whl'))}[lite]"
    # The torch in use here, which spares a CPU machine several GB of CUDA.
    run("env/bin/pip", "install", f"torch=={torch.__version__.split('+')[0]}", wanted)
    assert "No problems" in run("env/bin/pointdet", "doctor")
    run("env/bin/pointdet", "train", "pointdet_rooms", *rooms_arguments(tmp_path))
    run(
        "env/bin/pointdet",
        "detect",
        "work/epoch_2.pth",
        write_cloud(tmp_path / "a.laz", *yard(0)[:2]),
    )
    assert {path.suffix for path in tmp_path.glob("detections/a.*")} == {".json", ".png", ".html"}
