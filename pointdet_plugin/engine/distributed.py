"""Starts the process group on a CPU, where mmengine's launchers would call CUDA."""

import os
import subprocess
from datetime import timedelta
from typing import Any

import torch.distributed

RANK_AND_SIZE = {
    "pytorch": ("RANK", "WORLD_SIZE"),
    "slurm": ("SLURM_PROCID", "SLURM_NTASKS"),
    "mpi": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
}


def start_gloo(launcher: str, port: int = 29500, timeout: int = 1800, **_: Any) -> None:
    """Takes the settings of `env_cfg.dist_cfg`."""
    if missing := [name for name in RANK_AND_SIZE[launcher] if name not in os.environ]:
        raise ValueError(f"--launcher {launcher} needs its launcher, which sets {missing[0]}")
    rank, size = (int(os.environ[name]) for name in RANK_AND_SIZE[launcher])
    if launcher == "slurm" and "MASTER_ADDR" not in os.environ:
        command = ["scontrol", "show", "hostname", os.environ["SLURM_NODELIST"]]
        os.environ["MASTER_ADDR"] = subprocess.check_output(command, text=True).split()[0]
    os.environ.setdefault("MASTER_PORT", str(port))
    torch.distributed.init_process_group(
        "gloo", rank=rank, world_size=size, timeout=timedelta(seconds=timeout)
    )
