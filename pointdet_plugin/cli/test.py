"""Evaluate a checkpoint."""

from argparse import ArgumentParser, Namespace

from .options import add_runner_arguments, build_runner, load_config


def add_arguments(parser: ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument("checkpoint", help="a checkpoint from training or from convert-checkpoint")


def run(options: Namespace) -> None:
    config = load_config(options)
    config.load_from = options.checkpoint
    config.resume = False  # a config dumped by a resumed run has it set
    build_runner(config, options).test()
