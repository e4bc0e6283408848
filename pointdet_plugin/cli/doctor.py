"""Print the versions and each device's op backend, and say what is wrong with the install."""

from argparse import ArgumentParser, Namespace

from pointdet_command import doctor


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(options: Namespace) -> None:
    doctor()
