"""The `pointdet` command's entry, and `pointdet doctor`.

They lie outside the package because the doctor must run where the package cannot be imported.
"""

import os
import platform
import sys
from collections.abc import Callable
from importlib import import_module, metadata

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


def version_faults(versions: dict[str, str]) -> list[str]:
    from packaging.version import Version

    faults = []
    for name, (least, beyond) in PACKAGES.items():
        wanted = f"{name}>={least},<{beyond}".replace(",<9999", "").replace(">=0,", "")
        if name not in versions:
            faults += [] if "mmcv" in name else [f"{name} is missing: pip install '{wanted}'"]
        elif not Version(least) <= Version(Version(versions[name]).base_version) < Version(beyond):
            faults.append(f"{name} {versions[name]} does not work here: pip install '{wanted}'")
    kinds = versions.keys() & {"mmcv", "mmcv-lite"}
    if not kinds:
        faults.append(f"mmcv is missing: {LITE}")
    if len(kinds) == 2:
        faults.append("mmcv and mmcv-lite share a folder: uninstall both, and install one")
    return faults


def _try_devices() -> list[str]:
    """Print each device's backend, and run a search on it."""
    torch, ops = import_module("torch"), import_module("pointdet_plugin.ops")
    faults = []
    for name in ("cpu", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))):
        device = torch.device(name)
        kind = (
            f"{torch.get_num_threads()} threads"
            if name == "cpu"
            else torch.cuda.get_device_name(device)
        )
        try:
            backend = import_module("pointdet_plugin.ops.backends").describe_backends(device)
            print(f"{name:16}{kind}; {backend}")
            xyz = torch.arange(12.0, device=device).view(4, 3)
            if ops.farthest_point_sample(xyz, 2).tolist() != [0, 3]:
                raise RuntimeError("wrong result")
        except Exception as error:
            faults.append(f"the search ops fail on {name} ({error}): set POINTDET_BACKEND=numba")
    if not torch.cuda.is_available() and os.path.exists("/dev/nvidia0"):
        faults.append("there is a GPU that torch cannot use: install a torch for its driver")
    return faults


def doctor(check_further: Callable[[], list[str]] = list) -> None:
    versions = installed_versions()
    for name, version in {"Python": platform.python_version(), **versions}.items():
        print(f"{name:16}{version}")
    faults = version_faults(versions)
    try:
        import_module("pointdet_plugin")
    except Exception as error:
        remedy = next((f": {fix}" for sign, fix in REMEDIES.items() if sign in str(error)), "")
        faults.append(f"the plugin cannot be imported ({error}){remedy}")
    else:
        faults += _try_devices() + check_further()
    if faults:
        raise SystemExit("".join(f"\nProblem: {fault}" for fault in faults))
    print("\nNo problems found.")


def main() -> None:
    if sys.argv[1:] == ["doctor"]:
        doctor()
    else:
        import_module("pointdet_plugin.cli").main()
