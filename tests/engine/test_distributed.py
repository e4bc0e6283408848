"""Two gloo processes on loopback."""

import os
import socket
import subprocess
import sys

import pytest
import torch
from mmengine.model import MMDistributedDataParallel
from mmengine.registry import init_default_scope
from mmengine.runner import set_random_seed

from pointdet_plugin.checkpoints import read_checkpoint
from pointdet_plugin.cli import main

from ..cli.test_train_and_test import rooms_arguments
from ..helpers import ROOT, as_arguments, logged_metrics
from ..models.test_devices import model_and_batch

# The model, and how many boxes each rank keeps.
CASES = [
    (name, kept)
    for name in ("3detr_rooms", "pointdet_rooms-oriented")
    for kept in ((9, 2), (9, 0), (0, 1))
]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def gradients(name, kept, rank=None):
    set_random_seed(0)
    model, points, samples = model_and_batch(name, 1000)
    for weight in model.parameters():
        weight.data += 0.01 * torch.randn_like(
            weight
        )  # some start at 0, and would pass nothing back
    for sample, count in zip(samples, kept, strict=True):
        sample.gt_instances_3d = sample.gt_instances_3d[:count]
    model.eval()  # normalisation frozen, and no dropout
    own = slice(None) if rank is None else slice(rank, rank + 1)
    network = model if rank is None else MMDistributedDataParallel(model)
    model.parse_losses(network({"points": points[own]}, samples[own], "loss"))[0].backward()
    return torch.cat([weight.grad.flatten() for weight in model.parameters()])


def as_rank(rank, folder):
    torch.set_num_threads(1)
    init_default_scope("mmdet3d")
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    torch.save([gradients(*case, rank) for case in CASES], folder / f"{rank}.pth")


def test_two_processes_give_the_gradients_of_the_joined_batch(tmp_path):
    torch.multiprocessing.spawn(as_rank, (tmp_path,), nprocs=2)
    for case, shared in zip(CASES, torch.load(tmp_path / "1.pth"), strict=True):
        joined = gradients(*case)
        assert (shared - joined).norm() < 1e-3 * joined.norm(), case


def run_script(name, *arguments):
    settings = os.environ | {
        "PYTHON": sys.executable,
        "PORT": free_port(),
        "CUDA_VISIBLE_DEVICES": "",
    }
    command = [ROOT / "tools" / name, *map(str, arguments)]
    result = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_training_on_two_processes(tmp_path):
    printed = run_script("dist_train.sh", "pointdet_rooms", 2, *rooms_arguments(tmp_path))
    assert "On cpu: FPS by numba, search by numba" in printed
    assert read_checkpoint(tmp_path / "work" / "epoch_2.pth")["meta"]["iter"] == 4  # not 6


def test_an_odd_number_of_scenes_under_slurm_gives_the_same_ap(trained, tmp_path):
    command = ["test", str(trained.parents[1] / "set" / "config.py"), str(trained)]
    options = as_arguments({"test_dataloader.dataset.indices": 3, "test_evaluator.iou_thr": 0.75})
    main([*command, "--work-dir", str(tmp_path / "one"), *options])
    slurm = {"SLURM_NTASKS": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    slurm |= {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, ROOT / "tools" / "test.py", *command[1:], "--launcher", "slurm"]
    tasks = [
        subprocess.Popen(
            [*command, "--work-dir", "two", *options],
            cwd=tmp_path,
            env=os.environ | slurm | {"SLURM_PROCID": rank},
        )
        for rank in "01"
    ]
    assert [task.wait(300) for task in tasks] == [0, 0]
    one, two = (logged_metrics(tmp_path / name) for name in ("one", "two"))
    assert 0 < one["mAP_0.75"] == pytest.approx(two["mAP_0.75"], abs=1e-6)
    assert one["mAR_0.75"] == pytest.approx(two["mAR_0.75"], abs=1e-6)
