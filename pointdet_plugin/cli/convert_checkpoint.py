"""Convert an official 3DETR or Point Transformer checkpoint for use with a config."""

from argparse import ArgumentParser, Namespace

from ..apis import convert_checkpoint
from .options import add_config_arguments, load_config


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("official", help="the official .pth file")
    parser.add_argument("out", help="the .pth file to write")


def run(options: Namespace) -> None:
    convert_checkpoint(load_config(options), options.official, options.out)
    print(f"Wrote {options.out}")
