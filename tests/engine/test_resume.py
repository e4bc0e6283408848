"""A run that is broken off in any way ends with the weights of one that is not."""

import errno
import os
import random
import shutil
import signal
import sys
import time
from multiprocessing import get_context
from pathlib import Path

import pytest
import torch
from mmengine.fileio import LocalBackend
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main

from ..cli.test_train_and_test import rooms_arguments

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU adds in no fixed order")

SETTINGS = {
    "train_cfg.max_epochs": 3,
    "train_cfg.val_interval": 1,
    "train_dataloader.batch_size": 2,
    "default_hooks.checkpoint.max_keep_ckpts": 1,
    "val_evaluator.iou_thr": [0.01],
    "default_hooks.checkpoint.save_best": "mAP_0.01",
}


@HOOKS.register_module()
class SignalAt(Hook):
    """As a scheduler does, it signals the data workers too."""

    def __init__(self, step):
        self.step = step

    def before_train_iter(self, runner, batch_idx, data_batch):
        if runner.iter == self.step:
            for process in (*get_context().active_children(), get_context().current_process()):
                os.kill(process.pid, signal.SIGTERM)


def train(folder, *flags, config="3detr_rooms", **options):
    main(["train", config, *flags, *rooms_arguments(folder, SETTINGS | options)])


def final(folder):
    return read_checkpoint(folder / "work" / "epoch_3.pth")["state_dict"]


def assert_same(first, second):
    assert [name for name in first if not torch.equal(first[name], second[name])] == []


def stop_at(step, folder, **options):
    hook = {"default_hooks.signal.type": "SignalAt", "default_hooks.signal.step": step}
    with pytest.raises(SystemExit, match="143"):
        train(folder, "--resume", **options, **hook)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(folder)
    return folder


def test_sigterm_ends_a_run_resumably_with_any_workers(unbroken, tmp_path, capsys):
    workers = {"train_dataloader.num_workers": 2, "train_dataloader.persistent_workers": True}
    stop_at(1, tmp_path, **workers)
    assert "nothing to resume" in capsys.readouterr().out
    assert (tmp_path / "work" / "epoch_1_step_2.pth").exists()
    stop_at(7, tmp_path)  # in an epoch's last step
    train(tmp_path, "--resume", **{"train_dataloader.num_workers": 1})
    assert_same(final(unbroken), final(tmp_path))
    names = [
        sorted(path.name for path in folder.glob("work/*.pth")) for folder in (unbroken, tmp_path)
    ]
    assert names[0] == names[1]
    assert [name.split("_")[0] for name in names[0]] == ["best", "epoch"]


def test_pointdet_resumes_exactly_while_accumulating_gradients(tmp_path):
    options = {"config": "pointdet_rooms-oriented", "optim_wrapper.accumulative_counts": 2}
    options["default_hooks.pictures.count"] = 0
    train(tmp_path / "whole", **options)
    stop_at(4, tmp_path, **options)
    train(tmp_path, "--resume", **options)
    assert_same(final(tmp_path / "whole"), final(tmp_path))


def test_an_epoch_may_end_halfway_through_accumulating(tmp_path):
    options = {"train_dataloader.batch_size": 3, "optim_wrapper.accumulative_counts": 2}
    options["default_hooks.checkpoint.max_keep_ckpts"] = 3
    train(tmp_path / "whole", **options)
    train(tmp_path, "--resume", str(tmp_path / "whole/work/epoch_1.pth"), **options)
    assert_same(final(tmp_path / "whole"), final(tmp_path))


def test_a_copied_folder_resumes_from_itself_and_spares_the_original(unbroken, tmp_path):
    stop_at(5, tmp_path / "old")
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    originals = sorted(tmp_path.glob("old/work/*.pth"))
    for path in originals:
        path.write_bytes(b"another run's")
    train(tmp_path / "new", "--resume")
    assert_same(final(unbroken), final(tmp_path / "new"))
    assert sorted(tmp_path.glob("old/work/*.pth")) == originals
    assert len(list(tmp_path.glob("new/work/best*"))) == 1


@pytest.mark.parametrize("failing", ["epoch_2", "best_"])
def test_a_full_disk_keeps_the_last_good_checkpoint(unbroken, tmp_path, monkeypatch, failing):
    put = LocalBackend.put

    def until_full(self, content, path):
        is_full = Path(path).name.startswith(f".{failing}")
        put(self, content[:100] if is_full else content, path)
        if is_full:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(LocalBackend, "put", until_full)
        with pytest.raises(OSError, match=f"{failing}.* No space left on device. The earlier"):
            train(tmp_path)
    assert not list(tmp_path.glob("work/.*"))
    assert read_checkpoint(tmp_path / "work" / "epoch_1.pth")["meta"]["epoch"] == 1
    train(tmp_path, "--resume")
    assert_same(final(unbroken), final(tmp_path))
    assert [path.name for path in tmp_path.glob("work/best*")] == [
        next(unbroken.glob("work/best*")).name
    ]


def until_killed(folder, options, delay_in_write):
    """Runs in a process group of its own."""
    os.setpgid(0, 0)
    sys.stdout = (folder / "log").open("a")
    put = LocalBackend.put

    def dying(self, content, path):
        put(self, content[: len(content) // 2], path)
        time.sleep(delay_in_write)
        os.killpg(0, signal.SIGKILL)

    if delay_in_write is not None:
        LocalBackend.put = dying
    (folder / "started").touch()
    train(folder, "--resume", **options)


@pytest.mark.slow
def test_twenty_kills_at_random_moments(tmp_path):
    options = {"train_cfg.max_epochs": 40, "train_dataloader.num_workers": 1}
    start = time.monotonic()
    train(tmp_path / "whole", **options)
    span, chance, reached = (time.monotonic() - start) / 40, random.Random(0), set()
    context = get_context("forkserver")
    context.set_forkserver_preload(["pointdet_plugin", __name__])
    for kill in range(20):
        in_write = kill % 4 == 3
        process = context.Process(
            target=until_killed, args=(tmp_path, options, 0 if in_write else None)
        )
        process.start()
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        (tmp_path / "started").unlink()
        process.join(None if in_write else 2.5 + chance.uniform(0, 3 * span))
        if process.is_alive():
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
        assert process.exitcode == -signal.SIGKILL
        reached |= {path.name for path in tmp_path.glob("work/epoch_*.pth")}
    assert len(reached) > 5
    train(tmp_path, "--resume", **options)
    ends = [
        read_checkpoint(folder / "work/epoch_40.pth") for folder in (tmp_path / "whole", tmp_path)
    ]
    assert_same(*(end["state_dict"] for end in ends))
