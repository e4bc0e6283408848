"""Compares a checkpoint's weights with a model's."""

from collections.abc import Mapping

from torch import Tensor

NAMES_SHOWN = 4


def describe_mismatch(wanted: Mapping[str, Tensor], given: Mapping[str, Tensor]) -> str:
    """One line for each way in which `given` differs from `wanted`; empty if they fit."""
    faults = {
        "missing": [name for name in wanted if name not in given],
        "not in the model": [name for name in given if name not in wanted],
        "of the wrong shape": [
            f"{name} {tuple(given[name].shape)} for {tuple(value.shape)}"
            for name, value in wanted.items()
            if name in given and given[name].shape != value.shape
        ],
    }
    return "\n".join(
        f"  {len(names)} {fault}: {', '.join(names[:NAMES_SHOWN])}"
        + (", ..." if len(names) > NAMES_SHOWN else "")
        for fault, names in faults.items()
        if names
    )
