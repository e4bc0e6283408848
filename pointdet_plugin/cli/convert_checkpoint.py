"""`pointdet convert-checkpoint`."""

from argparse import ArgumentParser, Namespace

from .options import add_config_arguments, load_config


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("official", help="the official .pth file")
    parser.add_argument("out", help="the .pth file to write")


def run(options: Namespace) -> None:
    from ..checkpoints.conversion import convert_checkpoint

    convert_checkpoint(load_config(options), options.official, options.out)
    print(f"Wrote {options.out}")
