"""`pointdet create-data`."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from terminaltables import AsciiTable

from ..preparation.recipes import RECIPES
from .options import add_scan_arguments

if TYPE_CHECKING:
    from ..preparation.custom import DataReport

BOXES_LISTED = 10


def add_arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    custom = kinds.add_parser("custom", help="your own point clouds and boxes")
    custom.add_argument("scans", type=Path, help="a folder of point clouds")
    custom.add_argument("--labels", type=Path, help="their labels' folder, if it lies elsewhere")
    add_scan_arguments(custom)
    custom.add_argument("--angles", choices=["degrees", "radians"], help="in the label files")
    custom.add_argument(
        "--use-predictions", action="store_true", help="take unedited results of detect as labels"
    )
    custom.add_argument("--val-share", type=float, default=0.2, help="default: %(default)s")
    custom.add_argument("--seed", type=int, default=0, help="of the split")
    custom.add_argument(
        "--size", choices=RECIPES, default="small", help="of the model: small trains on a CPU"
    )
    votenet = kinds.add_parser("votenet", help="ScanNet or SUN RGB-D, as 3DETR and VoteNet read it")
    votenet.add_argument("folders", nargs="+", type=Path)
    votenet.add_argument("--splits", type=Path, help="the folder of scannetv2_train.txt")
    for kind in (custom, votenet):
        kind.add_argument("--out", type=Path, required=True, help="the folder to write")


def _print_report(report: DataReport) -> None:
    counts = report.class_counts
    names = sorted({name for split in counts.values() for name in split})
    rows = [[name, *(split[name] for split in counts.values())] for name in names]
    table = AsciiTable([["Boxes", *counts], *rows, ["Scans", *map(len, report.scans.values())]])
    table.inner_footing_row_border = True
    print(table.table, *report.notes, sep="\n")
    if report.empty_boxes:
        print(
            f"{len(report.empty_boxes)} boxes hold no points. If that is many, check that a box is "
            "its centre and full sizes, in its scan's frame and units:",
            *report.empty_boxes[:BOXES_LISTED],
            sep="\n  ",
        )


def run(options: Namespace) -> None:
    from ..preparation.custom import create_custom_data
    from ..preparation.votenet import create_votenet_data

    settings = {
        key: value for key, value in vars(options).items() if key not in ("subcommand", "kind")
    }
    if options.kind == "votenet":
        _print_report(create_votenet_data(**settings))
        print(f"Wrote {options.out}")
    else:
        _print_report(create_custom_data(**settings))
        print(f"Next: pointdet train {shlex.quote(str(options.out / 'config.py'))}")
