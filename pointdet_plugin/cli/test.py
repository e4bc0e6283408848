"""`pointdet test`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_runner_arguments, build_runner, load_config


def add_arguments(parser: ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument("checkpoint", help="a checkpoint from training or from convert-checkpoint")
    parser.add_argument(
        "--show-dir", type=Path, help="draw each scene beside its labels, and save its predictions"
    )
    parser.add_argument(
        "--score-thr", type=float, default=0.35, help="of the boxes drawn (default: %(default)s)"
    )


def run(options: Namespace) -> None:
    config = load_config(options)
    config.load_from = options.checkpoint
    config.resume = False  # a config dumped by a resumed run has it set
    config.setdefault("default_hooks", {})
    hooks = config.default_hooks
    folder = options.show_dir and str(options.show_dir.resolve())
    hooks["predictions"] = {"type": "mmdet3d.SavePredictionsHook", "folder": folder}
    if folder:
        drawing = {"count": None, "score_thr": options.score_thr, "folder": folder}
        hooks["pictures"] = {"type": "mmdet3d.PictureHook", **drawing}
    build_runner(config, options).test()
