"""Time our code beside its peers, in one run, and print Markdown tables."""

import argparse
from pathlib import Path

import torch
from mmengine.logging import MMLogger
from mmengine.registry import init_default_scope

import pointdet_plugin  # noqa: F401

from . import clouds, commands, device_costs, evaluation, loading, models, search_ops, untidy_scans

PARTS = {
    "ops": search_ops.by_size,
    "clouds": search_ops.by_cloud,
    "models": models.by_task,
    "model-clouds": models.by_cloud,
    "device-costs": device_costs.run,
    "evaluation": evaluation.run,
    "loading": loading.run,
    "commands": commands.run,
    "floors": commands.floors,
    "preparation": untidy_scans.preparation,
    "untidy-scans": untidy_scans.run,
    "untidy-training": untidy_scans.training,
}
parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS)[:-2])
parser.add_argument("--scan", help="a point-cloud file, in metres (default: generated rooms)")
parser.add_argument("--points", type=int, nargs="+", help="for the ops and the models")
parser.add_argument("--device", type=torch.device, default="cpu")
parser.add_argument("--batch", type=int, default=2, help="of 3DETR's training step")
parser.add_argument("--models", nargs="+", choices=models.MODELS, default=list(models.MODELS))
parser.add_argument("--checkpoint", help="of the demo, for detect (default: a briefly trained one)")
parser.add_argument(
    "--frames",
    type=Path,
    nargs="+",
    default=[],
    metavar="DIR",
    help="of .npz files with points, boxes and names, to spoil (default: generated rooms)",
)
parser.add_argument("--repeats", type=int, default=2, help="of each spoiled scan")
parser.add_argument(
    "--official",
    type=Path,
    nargs="+",
    default=[],
    metavar="DIR",
    help="your checkouts of 3detr and point-transformer",
)
options = parser.parse_args()
options.scan = clouds.Scans(options.scan)

MMLogger.get_instance("benchmarks", log_level="ERROR")
init_default_scope("mmdet3d")
card = f", {torch.cuda.get_device_name(options.device)}" if options.device.type == "cuda" else ""
print(f"torch {torch.__version__}, {torch.get_num_threads()} threads{card}")
for part in options.parts:
    PARTS[part](options)
