"""Print the versions and each device's op backend, and say what is wrong with the install."""

from argparse import ArgumentParser, Namespace

from pointdet_command import doctor

from ..apis.device_check import check_device
from ..engine.devices import all_devices


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--check",
        action="store_true",
        help="also try the ops, a training step and a prediction on each device, and time them",
    )


def _check_devices() -> list[str]:
    faults = []
    for device in all_devices():
        print(f"\nOn {device}")
        for name, milliseconds, fault in check_device(device):
            print(f"  {name:28}{'FAILED' if fault else f'{milliseconds:8.1f} ms'}", flush=True)
            faults += [f"{name} fails on {device}: {fault}"] if fault else []
    return faults


def run(options: Namespace) -> None:
    doctor(_check_devices if options.check else list)
