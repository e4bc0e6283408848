"""Fused steps of vector attention, for eager float32 work on a CPU.

Both take (N, C) rows, a (3, C) basis, (M, K) indices into the rows, and (M, K, 3) values for the
basis. A neighbour is `rows[indices] + hidden @ basis`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from .cpu import point_attention as cpu


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


class _Relate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs[:4])
        return torch.from_numpy(cpu.relate(*_arrays(*inputs), floor=-np.inf))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        grads = cpu.relate_backward(*_arrays(grad, *ctx.saved_tensors))
        rows, basis, hidden = map(torch.from_numpy, grads)
        return rows, basis, None, hidden, -grad.sum(1) if ctx.needs_input_grad[4] else None


class _Aggregate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        return torch.from_numpy(cpu.aggregate(*_arrays(*inputs)))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        grads = cpu.aggregate_backward(*_arrays(grad, *ctx.saved_tensors))
        rows, basis, hidden, weights = map(torch.from_numpy, grads)
        return rows, basis, None, hidden, weights


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        out, winners = map(torch.from_numpy, cpu.pool(*_arrays(*inputs)))
        ctx.save_for_backward(winners, *inputs[2:])
        ctx.row_count = len(inputs[0])
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        grads = cpu.pool_backward(*_arrays(grad, *ctx.saved_tensors), row_count=ctx.row_count)
        return *map(torch.from_numpy, grads), None, None


def relate(rows: Tensor, basis: Tensor, indices: Tensor, hidden: Tensor, queries: Tensor) -> Tensor:
    """(M, K, C): each neighbour, less its row of the (M, C) queries."""
    return _Relate.apply(rows, basis, indices, hidden, queries)


def relate_narrowly(*inputs: Tensor) -> Tensor:
    """`relate(*inputs[:-1]).relu() @ inputs[-1].T`, with no (M, K, C) tensor and no gradient."""
    return torch.from_numpy(cpu.relate_narrowly(*_arrays(*inputs)))


def place_relu(rows: Tensor, basis: Tensor, indices: Tensor, hidden: Tensor) -> Tensor:
    """(M, C): the ReLU of M single neighbours, with no gradient."""
    inputs = _arrays(rows, basis, indices[:, None], hidden[:, None])
    inputs.append(np.zeros((len(indices), rows.shape[1]), np.float32))  # no queries
    return torch.from_numpy(cpu.relate(*inputs, floor=0))[:, 0]


def aggregate(
    rows: Tensor, basis: Tensor, indices: Tensor, hidden: Tensor, weights: Tensor
) -> Tensor:
    """(M, C): the sum of the neighbours times their (M, K, W) weights, tiled to C."""
    return _Aggregate.apply(rows, basis, indices, hidden, weights)


def pool(rows: Tensor, basis: Tensor, indices: Tensor, hidden: Tensor) -> Tensor:
    """(M, C): each channel's greatest neighbour. `hidden` gets no gradient."""
    return _Pool.apply(rows, basis, indices, hidden)
