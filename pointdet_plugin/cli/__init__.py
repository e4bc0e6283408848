"""The `pointdet` command. Each subcommand is a module with `add_arguments` and `run`.

Only `run` imports anything heavy, so help and mistakes in the arguments come at once.
"""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from .. import __version__
from ..compat import import_stack

SUBCOMMANDS = {
    "train": "Train a model.",
    "test": "Evaluate a checkpoint.",
    "detect": "Find objects in point-cloud files, and write boxes, a picture and a page for each.",
    "create-data": "Prepare labelled scans for training.",
    "convert-checkpoint": "Convert an official 3DETR or Point Transformer checkpoint for a config.",
    "doctor": "Print the versions and each device's backends, and say what is wrong with them.",
}
# In these, a traceback can lead into the user's own parts, so it is left to show.
RUN_USER_CODE = ("train", "test")
REFUSALS = BlockingIOError | FileExistsError  # to disturb another run, or to overwrite a file


def _module(subcommand: str) -> ModuleType:
    return import_module(f"{__name__}.{subcommand.replace('-', '_')}")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "pointdet", description="Transformers for indoor point clouds."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="subcommand", required=True)
    for name, summary in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in arguments[:1]:  # the doctor must run where the others cannot be imported
            _module(name).add_arguments(subparser)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # for custom_imports
    try:
        if options.subcommand != "doctor":
            import_stack()
        _module(options.subcommand).run(options)
    except KeyboardInterrupt:
        raise SystemExit(128 + signal.SIGINT) from None
    except (OSError, ValueError) as error:
        if options.subcommand in RUN_USER_CODE and not isinstance(error, REFUSALS):
            raise
        raise SystemExit(f"error: {error}") from error
