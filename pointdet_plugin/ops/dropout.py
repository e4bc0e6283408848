"""Dropout on a CPU, where PyTorch's spends most of its time drawing a mask, and then keeps it."""

from typing import Any

import torch
from torch import Tensor

from .cpu import dropout as cpu


def _dropped(values: Tensor, seeds: Tensor, rate: float) -> Tensor:
    scaled = (values.detach() / (1 - rate)).contiguous()
    cpu.drop(scaled.view(len(seeds), values.shape[-1]).numpy(), seeds.numpy(), rate)
    return scaled


class _HashedDropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, rate: float) -> Tensor:
        ctx.seeds, ctx.rate = torch.randint(2**32, (values.shape[:-1].numel(),)), rate
        return _dropped(values, ctx.seeds, rate)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _dropped(grad, ctx.seeds, ctx.rate), None


def hashed_dropout(values: Tensor, rate: float) -> Tensor:
    return _HashedDropout.apply(values, rate)
