"""The arguments that subcommands share, and the config that they describe."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..io import UNITS, UP_AXES
from ..io.frames import parse_units
from ..io.shipped_configs import config_path

if TYPE_CHECKING:
    from mmengine.config import Config
    from mmengine.runner import Runner


def _setting(text: str) -> str:
    if "=" not in text:
        raise ArgumentTypeError(f"{text} is not KEY=VALUE")
    return text


def _units(text: str) -> str | float:
    try:
        return parse_units(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from error


def _config_file(name: str) -> str:
    try:
        return config_path(name)
    except FileNotFoundError as error:
        raise ArgumentTypeError(str(error)) from error


def add_config_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config", type=_config_file, help="a config file, or a shipped config's name"
    )
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        type=_setting,
        default=[],
        metavar="KEY=VALUE",
        help="override settings of the config, as in train_cfg.max_epochs=90",
    )


def add_runner_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--work-dir", help="for logs and checkpoints (default: work_dirs/CONFIG)")
    parser.add_argument("--device", help="as in cpu or cuda:1 (default: a GPU, if there is one)")
    parser.add_argument(
        "--launcher",
        choices=["none", "pytorch", "slurm", "mpi"],
        default="pytorch" if "TORCHELASTIC_RUN_ID" in os.environ else "none",  # under torchrun
    )
    parser.add_argument(
        "--local_rank", "--local-rank", type=int, default=0, help="set by launchers"
    )


def add_scan_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--units",
        type=_units,
        help=f"of the files: {', '.join(UNITS)}, or one unit's length in metres (default: judged)",
    )
    parser.add_argument(
        "--up", choices=UP_AXES, help="the files' upward axis, as in --up=-y (default: judged)"
    )
    parser.add_argument("--intrinsics", metavar="FX,FY,CX,CY", help="of depth images, in pixels")
    parser.add_argument(
        "--as-is", action="store_true", help="do not level, set strays aside or split storeys"
    )
    parser.add_argument(
        "--columns", help="the values of a row in text, NumPy or .bin files, as in x,y,z,_,r,g,b"
    )


def load_config(options: Namespace) -> Config:
    from mmengine.config import Config, DictAction

    config = Config.fromfile(options.config)
    parsed = Namespace()
    DictAction([], "settings")(None, parsed, options.cfg_options)
    config.merge_from_dict(parsed.settings)
    return config


def build_runner(config: Config, options: Namespace) -> Runner:
    from mmdet3d.registry import RUNNERS

    os.environ.setdefault("LOCAL_RANK", str(options.local_rank))
    config.device = options.device or config.get("device")
    config.launcher = options.launcher
    path = Path(options.config).absolute()
    name = path.parent.name if path.stem == "config" else path.stem  # each data set has a config.py
    default_work_dir = os.path.join("work_dirs", name)
    config.work_dir = options.work_dir or config.get("work_dir") or default_work_dir
    config.setdefault("runner_type", "mmdet3d.PointRunner")
    return RUNNERS.build(config)
