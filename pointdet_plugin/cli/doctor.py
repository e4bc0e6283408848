"""`pointdet doctor`. It must run where the plugin's dependencies cannot be imported."""

import os
import platform
from argparse import ArgumentParser, Namespace
from importlib import metadata

from ..compat import import_stack

LITE = "pip install mmcv-lite==2.1.0"
# Each package, with the first version that works and the first that does not.
PACKAGES = {
    "pointdet-plugin": ("0", "9999"),
    "torch": ("2.1", "9999"),
    "numpy": ("1.22", "2"),
    "numba": ("0.58", "9999"),
    "setuptools": ("0", "81"),
    "mmengine": ("0.10", "1"),
    "mmdet": ("3.2", "3.4"),
    "mmdet3d": ("1.4", "1.5"),
    "mmcv": ("2.0", "2.2"),
    "mmcv-lite": ("2.0", "2.2"),
}
REMEDIES = {
    "libGL": "apt-get install libgl1 libglib2.0-0",
    "libglib": "apt-get install libgl1 libglib2.0-0",
    "libgthread": "apt-get install libgl1 libglib2.0-0",
    "undefined symbol": f"mmcv was built for another torch: rebuild it, or uninstall it and {LITE}",
    "No module named": "install the plugin again, with its dependencies",
}


def installed_versions() -> dict[str, str]:
    versions: dict[str, str] = {}
    for name in (*PACKAGES, "triton"):
        for found in metadata.distributions(name=name):
            versions.setdefault(name, found.version)
    return versions


def version_problems(versions: dict[str, str]) -> list[str]:
    from packaging.version import Version

    problems = []
    for name, (least, beyond) in PACKAGES.items():
        wanted = f"{name}>={least},<{beyond}".replace(",<9999", "").replace(">=0,", "")
        if name not in versions:
            problems += [] if "mmcv" in name else [f"{name} is missing: pip install '{wanted}'"]
        elif not Version(least) <= Version(Version(versions[name]).base_version) < Version(beyond):
            problems.append(f"{name} {versions[name]} does not work here: pip install '{wanted}'")
    kinds = versions.keys() & {"mmcv", "mmcv-lite"}
    if not kinds:
        problems.append(f"mmcv is missing: {LITE}")
    if len(kinds) == 2:
        problems.append("mmcv and mmcv-lite share a folder: uninstall both, and install one")
    return problems


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--check",
        action="store_true",
        help="also try the ops, a training step and a prediction on each device, and time them",
    )


def _try_devices(check: bool) -> list[str]:
    import torch

    from ..apis.device_check import check_device, check_search
    from ..engine.devices import all_devices

    problems = []
    for device in all_devices():
        try:
            print(f"{device!s:16}{check_search(device)}")
        except Exception as error:
            problems.append(
                f"the search ops fail on {device} ({error}): set POINTDET_BACKEND=numba"
            )
        for name, milliseconds, failure in check_device(device) if check else ():
            print(f"  {name:28}{'FAILED' if failure else f'{milliseconds:8.1f} ms'}", flush=True)
            problems += [f"{name} fails on {device}: {failure}"] if failure else []
    if not torch.cuda.is_available() and os.path.exists("/dev/nvidia0"):
        problems.append("there is a GPU that torch cannot use: install a torch for its driver")
    return problems


def run(options: Namespace) -> None:
    versions = installed_versions()
    for name, version in {"Python": platform.python_version(), **versions}.items():
        print(f"{name:16}{version}")
    problems = version_problems(versions)
    try:
        import_stack()
    except Exception as error:
        remedy = next((f": {fix}" for sign, fix in REMEDIES.items() if sign in str(error)), "")
        problems.append(f"the plugin cannot be imported ({error}){remedy}")
    else:
        problems += _try_devices(options.check)
    if problems:
        raise SystemExit("".join(f"\nProblem: {failure}" for failure in problems))
    print("\nNo problems found.")
