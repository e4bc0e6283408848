"""Whole commands, as users run them."""

import os
import subprocess
import sys
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from plyfile import PlyData, PlyElement

from pointdet_plugin import Detector

from .timing import median_times, print_header, print_row

TOOLS = Path(__file__).parents[1] / "tools"
FEW_ROOMS = [f"{split}_dataloader.dataset.num_rooms=30" for split in ("train", "val", "test")]
TRAIN = [
    TOOLS / "train.py",
    "pointdet_rooms",
    "--cfg-options",
    "train_cfg.max_epochs=1",
    *FEW_ROOMS,
]
TRAINED = "work_dirs/pointdet_rooms/epoch_1.pth"
# With mmcv-lite, mmdet3d cannot be imported without a stand-in for the compiled module.
BARE_IMPORT = """
import importlib.util, sys, unittest.mock
if importlib.util.find_spec("mmcv._ext") is None:
    sys.modules["mmcv._ext"] = unittest.mock.MagicMock(__spec__=importlib.util.find_spec("mmcv"))
import mmdet3d.datasets, mmdet3d.evaluation, mmdet3d.models
"""
# A child's peak memory counts its parent's, so a small parent stands between.
WATCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
FIELDS = [*((axis, "f4") for axis in "xyz"), *((color, "u1") for color in ("red", "green", "blue"))]


def _run(folder: str, *arguments: object, cold: bool = False) -> tuple[float, float]:
    """Seconds and peak megabytes. A cold run has to compile its kernels."""
    with TemporaryDirectory() as empty:
        settings = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
        peak = subprocess.check_output(
            [sys.executable, "-c", WATCH, *command], cwd=folder, env=settings
        )
        return time.perf_counter() - start, int(peak) / 1024


def _write_ply(path: Path, points: np.ndarray) -> Path:
    PlyData([PlyElement.describe(np.rec.fromarrays(points.T, FIELDS), "vertex")]).write(path)
    return path


def _checkpoint(options: Namespace, folder: str) -> Path:
    return Path(options.checkpoint).resolve() if options.checkpoint else Path(folder, TRAINED)


def run(options: Namespace) -> None:
    print_header("Seconds, with the demo's model", "Cold", "Warm")
    with TemporaryDirectory() as folder:
        room = _write_ply(Path(folder, "room.ply"), options.scan(0, 40_000).points)
        checkpoint = _checkpoint(options, folder)
        call = f"from pointdet_plugin import Detector; Detector('{checkpoint}')('{room}')"
        _run(folder, *TRAIN)  # generates the rooms
        for title, command in {
            "Importing mmdet3d alone": ["-c", BARE_IMPORT],
            "`tools/train.py`, one epoch of 30 rooms, validated": TRAIN,
            "`tools/test.py`, 30 rooms": [
                TOOLS / "test.py",
                TRAIN[1],
                TRAINED,
                "--cfg-options",
                *FEW_ROOMS,
            ],
            "`pointdet detect`, one room of 40,000 points": [TOOLS / "detect.py", checkpoint, room],
            "A script that calls `Detector` on it": ["-c", call],
        }.items():
            cold = "" if BARE_IMPORT in command else _run(folder, *command, cold=True)[0]
            print_row(title, cold, median(_run(folder, *command)[0] for _ in range(3)))
        again = median_times({"ours": partial(Detector(checkpoint), room)})["ours"]
        print_row("Each further call", "", again / 1000)


def floors(options: Namespace) -> None:
    """Rooms side by side, at a fixed density."""
    print_header("`pointdet detect` on a floor", "Seconds", "Peak MB")
    with TemporaryDirectory() as folder:
        if not options.checkpoint:
            _run(folder, *TRAIN)
        rooms = [options.scan(seed, 50_000).points for seed in range(8)]
        for count in (20, 60, 200):
            places = np.pad(
                7.0 * np.array(np.divmod(range(count), round(count**0.5))).T, ((0, 0), (0, 4))
            )
            points = np.concatenate([rooms[n % 8] + at.astype("f4") for n, at in enumerate(places)])
            floor, size = _write_ply(Path(folder, "floor.ply"), points), len(points)
            measured = _run(folder, TOOLS / "detect.py", _checkpoint(options, folder), floor)
            print_row(f"{count} rooms, {size:,} points", *measured)
