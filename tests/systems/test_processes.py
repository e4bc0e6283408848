"""Spawned workers, threads, and a machine on which nothing can be cached."""

import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import active_children

import numpy as np
import pytest
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from numpy.testing import assert_array_equal

from pointdet_plugin import Detector, config_path
from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main

from ..cli.test_train_and_test import rooms_arguments
from ..helpers import (
    as_arguments,
    data_options,
    load_config,
    logged_metrics,
    small_model,
    write_benchmark,
)
from ..scans import yard

SPAWN = {"env_cfg.mp_cfg.mp_start_method": "spawn"}


@HOOKS.register_module()
class NoteWorkers(Hook):
    seen = []  # noqa: RUF012

    def __init__(self, restart=False):
        self.restart = restart
        self.seen.clear()

    def after_train_iter(self, runner, batch_idx, data_batch, outputs):
        if batch_idx == 0:
            self.seen.append({worker.pid for worker in active_children()})

    def after_train_epoch(self, runner):
        if self.restart:  # as DisableObjectSampleHook does
            runner.train_dataloader._iterator = None


@pytest.fixture(autouse=True)
def _restore_start_method():
    method = torch.multiprocessing.get_start_method()
    yield
    torch.multiprocessing.set_start_method(method, force=True)


def train_with_a_worker(folder, options):
    options |= {"train_dataloader.num_workers": 1, "default_hooks.workers.type": "NoteWorkers"}
    options["train_dataloader.batch_size"] = 1  # or the worker would be done at once
    main(["train", "3detr_rooms", *rooms_arguments(folder, options)])
    assert not active_children()
    first, second = NoteWorkers.seen
    return first == second, read_checkpoint(folder / "work/epoch_2.pth")["state_dict"]


def test_spawned_workers_last_the_run_and_give_the_same_weights(tmp_path):
    (kept, spawned), (forks_kept, forked) = (
        train_with_a_worker(tmp_path / str(len(options)), options) for options in ({**SPAWN}, {})
    )
    assert (kept, forks_kept) == (True, sys.platform != "linux")
    torch.testing.assert_close(spawned, forked, atol=0, rtol=0)


@pytest.mark.parametrize("restart", [False, True])
def test_persistent_workers_stay_until_a_hook_restarts_them(tmp_path, restart):
    options = {
        "train_dataloader.persistent_workers": True,
        "default_hooks.workers.restart": restart,
    }
    assert train_with_a_worker(tmp_path, options)[0] != restart


def test_a_spawned_worker_loads_a_stock_dataset(tmp_path):
    folder = write_benchmark(tmp_path / "data", "scannet")
    torch.save(small_model({"bbox_head.num_classes": 18}).state_dict(), tmp_path / "a.pth")
    config = tmp_path / "config.py"
    config.write_text(
        f"_base_ = {config_path('3detr_1xb8_scannet-3d')!r}\n"
        f"model = dict(_delete_=True, **{load_config('3detr_rooms').model.to_dict()})\n"
    )
    options = data_options(folder, "scannet") | {"test_evaluator.iou_thr": 0.01}
    options["model.bbox_head.num_classes"] = 18
    scores = []
    for start in (SPAWN, {"test_dataloader.num_workers": 0}):
        work = tmp_path / str(len(scores))
        arguments = ["--work-dir", str(work), *as_arguments(options | start)]
        main(["test", str(config), str(tmp_path / "a.pth"), *arguments])
        scores.append(logged_metrics(work)["mAP_0.01"])
    assert scores[0] == scores[1] > 0


def global_state():
    return pickle.dumps([np.random.get_state(), random.getstate(), torch.get_rng_state().numpy()])


def test_a_detector_serves_four_threads_and_leaves_the_generators_alone(trained, monkeypatch):
    scans = [np.column_stack(yard(seed)[:2]) for seed in range(8)]
    before = global_state()
    detector = Detector(trained)
    expected = [detector(scan).boxes for scan in scans]
    monkeypatch.setattr(np.random, "seed", None)  # not even for a moment
    with ThreadPoolExecutor(4) as pool:
        for found, boxes in zip(pool.map(detector, scans), expected, strict=True):
            assert_array_equal(found.boxes, boxes)
    assert global_state() == before


NOWHERE_TO_WRITE = """
from numba.core import caching

def refuse(self):
    raise PermissionError

caching._CacheLocator.ensure_cache_path = refuse
import torch
from pointdet_plugin import ops

print(ops.nms_3d(torch.ones(2, 7), torch.arange(2.0), 0.5).tolist())
"""


def test_kernels_compile_where_they_cannot_be_cached():
    command = [sys.executable, "-c", NOWHERE_TO_WRITE]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == "[1]\n", result.stderr
