"""The `pointdet` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
from collections.abc import Sequence

from ..version import __version__
from . import convert_checkpoint, test, train

SUBCOMMANDS = {"train": train, "test": test, "convert-checkpoint": convert_checkpoint}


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
    SUBCOMMANDS[options.subcommand].run(options)
