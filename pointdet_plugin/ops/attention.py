"""Dot-product attention on a CPU: with dropout for training, and sparse for inference.

There PyTorch's fused kernel takes no dropout, and its fallback keeps three (Q, K) tensors for every
head. Ours works on pieces that stay in the cache, and recomputes them in the backward pass.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor

from .cpu import dropout as cpu
from .cpu import sparse_attention
from .library import run_on_host

PIECE_FLOATS = 1 << 20

Place = tuple[int, int, slice]  # scene, head and queries


def _weights(
    query: Tensor, key: Tensor, mask: Tensor | None
) -> Iterator[tuple[Place, Tensor, Tensor]]:
    """Each piece's weights, and a spare of their shape. Fresh tensors would cost page faults."""
    scenes, heads, query_count, _ = query.shape
    step = max(1, PIECE_FLOATS // key.shape[2])
    bias = None if mask is None else torch.where(mask, 0.0, -torch.inf)
    buffers = query.new_empty(2, min(step, query_count), key.shape[2])
    for scene, head, start in product(range(scenes), range(heads), range(0, query_count, step)):
        place = scene, head, slice(start, start + step)
        logits, weights = buffers[:, : query_count - start]
        torch.mm(query[place], key[scene, head].T, out=logits)
        if bias is not None:
            logits += bias.expand(scenes, heads, query_count, -1)[place]
        yield place, torch.softmax(logits, -1, out=weights), logits


class _AttentionWithDropout(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, rate: float
    ) -> Tensor:
        seeds = torch.randint(2**32, query.shape[:3])
        out = value.new_empty(*query.shape[:3], value.shape[3])
        for place, weights, _ in _weights(query, key, mask):
            cpu.drop(weights.numpy(), seeds[place].numpy(), rate)
            torch.mm(weights, value[place[:2]], out=out[place])
        ctx.save_for_backward(query, key, value, mask, seeds, out)
        ctx.rate = rate
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, mask, seeds, out = ctx.saved_tensors
        grad = grad.contiguous()
        means = (grad * out).sum(-1)  # what the softmax subtracts from each row's gradient
        grad_query, grad_key, grad_value = map(torch.zeros_like, (query, key, value))
        for place, weights, spare in _weights(query, key, mask):
            head = place[:2]
            grad_logits = torch.mm(grad[place], value[head].T, out=spare)
            cpu.drop_backward(
                weights.numpy(),
                grad_logits.numpy(),
                seeds[place].numpy(),
                means[place].numpy(),
                ctx.rate,
            )
            grad_value[head].addmm_(weights.T, grad[place])
            grad_key[head].addmm_(grad_logits.T, query[place])
            grad_query[place].addmm_(grad_logits, key[head])
        return grad_query, grad_key, grad_value, None, None


def attention_with_dropout(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, rate: float
) -> Tensor:
    """As `scaled_dot_product_attention`, on (B, heads, N, C) tensors.

    The mask is boolean, and must leave each query at least one key.
    """
    query, value = query * query.shape[-1] ** -0.5, value / (1 - rate)
    return _AttentionWithDropout.apply(
        query.contiguous(), key.contiguous(), value.contiguous(), mask, rate
    )


def attention_within_balls(query: Tensor, key: Tensor, value: Tensor, members: Tensor) -> Tensor:
    """Attention on (B, heads, N, C) tensors, over (B * N, K) packed rows from a ball query."""
    rows = (part.transpose(1, 2).flatten(0, 1).float() for part in (query, key, value))
    out = run_on_host(sparse_attention.attend, *rows, members)
    return out.unflatten(0, (len(query), -1)).transpose(1, 2)
