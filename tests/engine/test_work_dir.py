"""No run costs an earlier one its checkpoints."""

import os
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from mmengine.hooks import Hook
from mmengine.logging import HistoryBuffer
from mmengine.registry import HOOKS

from pointdet_plugin import Detector, config_path
from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main

from ..cli.test_train_and_test import rooms_arguments
from ..helpers import ROOT

SHORT = {"train_dataloader.dataset.num_rooms": 4, "val_dataloader.dataset.num_rooms": 1}


def train(folder, *flags, config="3detr_rooms", **options):
    main(["train", str(config), *map(str, flags), *rooms_arguments(folder, SHORT | options)])


def contents(folder, pattern="*.pth"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


@pytest.fixture
def finished(tmp_path):
    train(tmp_path)
    return contents(tmp_path / "work")


@pytest.mark.parametrize(
    "flags", [[], ["--finetune", "epoch_2.pth"], ["--resume", "epoch_1.pth"]], ids=str
)
def test_a_second_run_keeps_the_first_ones_checkpoints(finished, tmp_path, flags):
    work = tmp_path / "work"
    train(
        tmp_path,
        *flags[:1],
        *(work / name for name in flags[1:]),
        **{"optim_wrapper.optimizer.lr": 1},
    )
    assert len(finished) == 3
    assert contents(work, "earlier_runs/*/*.pth") == finished
    assert contents(work)["epoch_2.pth"] != finished["epoch_2.pth"]
    assert len(list(work.glob("best_*"))) == 1


def test_a_job_script_that_always_resumes_moves_nothing(finished, tmp_path):
    train(tmp_path, "--resume")
    assert contents(tmp_path / "work") == finished
    train(tmp_path, "--resume", **{"train_cfg.max_epochs": 3})
    assert (tmp_path / "work/epoch_3.pth").exists()
    assert not (tmp_path / "work/earlier_runs").exists()


def test_a_run_that_fails_to_start_moves_nothing(finished, tmp_path):
    with pytest.raises(ValueError, match="num_classes"):
        train(tmp_path, **{"model.bbox_head.num_classes": 5})
    assert contents(tmp_path / "work") == finished


def test_other_data_under_the_same_name_is_resumed_only_when_asked(finished, tmp_path):
    other = {"train_dataloader.dataset.seed": 9, "train_cfg.max_epochs": 3}
    with pytest.raises(ValueError, match=r"trained on other data.*--work-dir"):
        train(tmp_path, "--resume", **other)
    assert contents(tmp_path / "work") == finished
    train(tmp_path, "--resume", tmp_path / "work/epoch_2.pth", **other)
    assert (tmp_path / "work/epoch_3.pth").exists()


def test_a_config_in_its_own_work_directory_is_not_rewritten(tmp_path):
    config, text = tmp_path / "work/mine.py", f"_base_ = {config_path('3detr_rooms')!r}  # mine\n"
    config.parent.mkdir()
    config.write_text(text)
    train(tmp_path, config=config)
    assert config.read_text() == text


@HOOKS.register_module()
class During(Hook):
    """Calls `During.action(runner)` before the second step."""

    def before_train_iter(self, runner, batch_idx, data_batch):
        if runner.iter == 1:
            During.action(runner)


@pytest.fixture
def during(monkeypatch):
    def options(action):
        monkeypatch.setattr(During, "action", action, raising=False)
        return {"default_hooks.during.type": "During"}

    return options


def test_a_second_live_run_is_refused(tmp_path, during, monkeypatch):
    monkeypatch.setattr("pointdet_plugin.engine.work_dir.LOCK_WAIT", 0)
    with pytest.raises(SystemExit, match="another run is training in"):
        train(tmp_path, **during(lambda _: train(tmp_path, "--resume")))
    train(tmp_path, "--resume")


def test_a_checkpoints_size_does_not_grow_with_the_log(finished, tmp_path, during):
    def log_a_million_steps(runner):
        runner.message_hub.log_scalars["train/loss"] = HistoryBuffer(*np.ones((2, 10**6)))

    options = during(log_a_million_steps) | {"default_hooks.checkpoint.priority": "HIGH"}
    train(tmp_path / "long", **options)
    size = len(contents(tmp_path / "long/work")["epoch_2.pth"])
    assert size == pytest.approx(len(finished["epoch_2.pth"]), abs=5000)


def test_a_checkpoint_holds_no_folder_of_its_machine(finished, tmp_path):
    train(tmp_path / "second", "--finetune", tmp_path / "work/epoch_2.pth", "--resume")
    for path in tmp_path.glob("second/work/*.pth"):
        with zipfile.ZipFile(path) as archive:
            pickled = b"".join(map(archive.read, archive.namelist()))
        assert [str(one) for one in (tmp_path.parent, ROOT) if os.fsencode(one) in pickled] == []
        assert Detector(path).classes[0] == "bed"


def test_too_few_scenes_for_a_batch_names_the_settings(tmp_path):
    options = {"train_dataloader.drop_last": True, "train_dataloader.batch_size": 5}
    with pytest.raises(ValueError, match=r"4 scenes.*batch_size=5.*drop_last"):
        train(tmp_path, **options)


def test_ctrl_c_saves_the_step_and_prints_no_traceback(tmp_path):
    options = {"train_cfg.max_epochs": 10**4, "default_hooks.logger.interval": 1}
    options |= SHORT | {"train_dataloader.num_workers": 1, "train_dataloader.batch_size": 1}
    options |= {"default_hooks.checkpoint.interval": 10**4, "train_cfg.val_interval": 10**4}
    command = [sys.executable, "-u", ROOT / "tools/train.py", "3detr_rooms"]
    with subprocess.Popen(
        [*command, *rooms_arguments(tmp_path, options)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        next(line for line in process.stdout if "Epoch(train)" in line)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        printed = process.stdout.read()
    assert (process.returncode, "Traceback" in printed) == (130, False), printed
    assert read_checkpoint(next(tmp_path.glob("work/epoch_*.pth")))["meta"]["iter"] > 0


@pytest.mark.parametrize("command", ["detect a b", "create-data custom a --out b", "doctor"])
def test_ctrl_c_ends_any_command_quietly(command, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(
        f"pointdet_plugin.cli.{command.split()[0].replace('-', '_')}.run", interrupted
    )
    with pytest.raises(SystemExit, match="130"):
        main(command.split())
