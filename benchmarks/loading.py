"""The time that one worker takes to load and augment a scene."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from mmdet3d.registry import DATASETS
from mmengine.config import Config

from pointdet_plugin import config_path
from pointdet_plugin.checkpoints.model_input import innermost
from pointdet_plugin.datasets.layout import write_infos, write_scan

from .timing import median_times, print_header, print_row

# The points in a prepared scan: 3DETR's exports keep 50,000, and ScanNet's meshes have about this.
CONFIGS = {
    "3detr-m_1xb8_scannet-3d": 50_000,
    "3detr-m_1xb8_sunrgbd-3d": 50_000,
    "pointdet_1xb8_scannet-3d": 50_000,
    "pointdet_1xb8_sunrgbd-3d": 50_000,
    "ptv1_4xb4_scannet-seg": 150_000,
}


def run(options: Namespace) -> None:
    print_header("Loading", "Points in the file", "Training, ms", "Testing, ms")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as in a worker
    for name, size in CONFIGS.items():
        config, scan, times = Config.fromfile(config_path(name)), options.scan(0, size), []
        scan = scan._replace(
            boxes=scan.boxes[:, : 7 if "sunrgbd" in name else 6], labels=scan.labels % 10
        )
        with TemporaryDirectory() as folder:
            entry = write_scan(Path(folder), "scan", scan) | {"axis_align_matrix": np.eye(4)}
            write_infos(Path(folder, "infos.pkl"), [entry], [])
            for loader in (config.train_dataloader, config.test_dataloader):
                files = {"data_root": folder, "ann_file": "infos.pkl"}
                dataset = DATASETS.build(innermost(loader.dataset) | files)
                times.append(median_times({"ours": lambda dataset=dataset: dataset[0]})["ours"])
        print_row(name, f"{len(scan.points):,}", *times)
    torch.set_num_threads(threads)
