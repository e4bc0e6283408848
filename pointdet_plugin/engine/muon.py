"""Muon (Jordan et al., 2024): steps along the momentum, orthogonalised.

PyTorch's own needs torch 2.9, takes matrices alone, and works in bfloat16, which many CPUs emulate.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
from mmdet3d.registry import OPTIMIZERS
from torch import Tensor

from ..layers.roles import is_output_weight

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the published quintic
ADAM_STEP_SIZE = 0.2  # the usual root mean square of AdamW's step, so that one rate serves both
MIN_WIDTH = 16  # narrower matrices, such as those that read the input, do better with AdamW


def orthogonalize(matrices: Tensor, iterations: int) -> Tensor:
    """(B, rows, columns) matrices with the same singular vectors, and singular values nearer 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT, iterations).mT
    a, b, c = NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(iterations):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices


@OPTIMIZERS.register_module()
class MuonAdamW(torch.optim.AdamW):
    """Muon for the hidden layers' matrices, and AdamW for the rest. Other arguments are AdamW's."""

    def __init__(self, params: Iterable[Any], iterations: int = 3, **adamw: Any) -> None:
        super().__init__(params, **adamw)
        self.iterations = iterations

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        gradients = {}
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None and self._takes_muon(weight):
                    by_shape[weight.shape].append(weight)
                    gradients[weight] = weight.grad
            for weights in by_shape.values():
                self._step_matrices(weights, group)
        for weight in gradients:
            weight.grad = None  # so that AdamW passes over it
        super().step()
        for weight, gradient in gradients.items():
            weight.grad = gradient
        return loss

    def _takes_muon(self, weight: Tensor) -> bool:
        if self.state.get(weight):  # a resumed run goes on as it began
            return "exp_avg_sq" not in self.state[weight]
        is_wide = weight.dim() > 1 and min(weight.flatten(1).shape) >= MIN_WIDTH
        return is_wide and not is_output_weight(weight)

    def _step_matrices(self, weights: list[Tensor], group: dict[str, Any]) -> None:
        beta, directions = group["betas"][0], []
        for weight in weights:
            state: Any = self.state[weight]
            if not state:  # AdamW expects a step count in every state that it loads
                state.update(step=torch.zeros(()), exp_avg=torch.zeros_like(weight))
            gradient: Any = weight.grad
            directions.append(gradient.lerp(state["exp_avg"].lerp_(gradient, 1 - beta), beta))
        steps = orthogonalize(torch.stack(directions).flatten(2), self.iterations)
        rate = group["lr"] * ADAM_STEP_SIZE * max(steps.shape[1:]) ** 0.5
        for weight, step in zip(weights, steps, strict=True):
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(step.reshape(weight.shape), alpha=rate)
