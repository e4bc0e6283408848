"""Tells an optimiser, which sees only tensors, which of them give a model's predictions."""

from torch import Tensor, nn


def mark_as_outputs(*layers: nn.Module) -> None:
    for layer in layers:
        vars(layer.weight)["is_output"] = True


def is_output_weight(weight: Tensor) -> bool:
    return getattr(weight, "is_output", False)
