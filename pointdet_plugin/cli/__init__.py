"""The `pointdet` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

from ..version import __version__
from . import convert_checkpoint, create_data, detect, doctor, test, train

SUBCOMMANDS = {
    "train": train,
    "test": test,
    "detect": detect,
    "create-data": create_data,
    "convert-checkpoint": convert_checkpoint,
    "doctor": doctor,
}
# In these, a traceback can lead into the user's own parts, so it is left to show.
RUN_USER_CODE = ("train", "test")
REFUSALS = BlockingIOError | FileExistsError  # to disturb another run, or to overwrite a file


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "pointdet", description="Transformers for indoor point clouds."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="subcommand", required=True)
    for name, module in SUBCOMMANDS.items():
        module.add_arguments(
            subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    options = parser.parse_args(arguments)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # for custom_imports
    try:
        SUBCOMMANDS[options.subcommand].run(options)
    except KeyboardInterrupt:
        raise SystemExit(128 + signal.SIGINT) from None
    except (OSError, ValueError) as error:
        if options.subcommand in RUN_USER_CODE and not isinstance(error, REFUSALS):
            raise
        raise SystemExit(f"error: {error}") from error
