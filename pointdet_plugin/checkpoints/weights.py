"""Renames a checkpoint's weights, and compares them with a model's."""

import re
from collections.abc import Iterable, Mapping

from torch import Tensor


def rename(name: str, rules: Iterable[tuple[str, str]]) -> str:
    """Apply regular-expression replacements in order, each to the result of the last."""
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name


def describe_mismatch(
    wanted: Mapping[str, Tensor], given: Mapping[str, Tensor], shown: int | None = 4
) -> str:
    """One line for each way in which `given` differs from `wanted`; empty if they fit."""
    problems = {
        "missing": [name for name in wanted if name not in given],
        "not in the model": [name for name in given if name not in wanted],
        "of the wrong shape": [
            f"{name} {tuple(given[name].shape)} for {tuple(value.shape)}"
            for name, value in wanted.items()
            if name in given and given[name].shape != value.shape
        ],
    }
    return "\n".join(
        f"  {len(names)} {failure}: {', '.join(names[:shown])}"
        + (", ..." if shown and len(names) > shown else "")
        for failure, names in problems.items()
        if names
    )
