"""Batch renormalisation (Ioffe, 2017), for batches of one or two scenes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..ops.batch_norm import row_moments


class BatchRenorm(nn.BatchNorm1d):
    """Has BatchNorm's gradients, but gives what the running statistics would, in training too.

    Scenes differ so much that a network trained on each one's own statistics comes to need them.
    """

    def corrected_affine(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        """Track a batch's statistics. Give a weight and bias that swap them for the running."""
        layer: Any = self
        layer.num_batches_tracked += 1
        share = layer.num_batches_tracked.reciprocal().clamp_(min=layer.momentum).to(mean.dtype)
        variances = variance, layer.running_var.lerp_(variance, share)
        std, running_std = torch._foreach_sqrt(torch._foreach_add(variances, self.eps))
        gain, shift = self.weight / running_std, mean - layer.running_mean.lerp_(mean, share)
        return gain * std, torch.addcmul(self.bias, gain, shift)

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return super().forward(rows)
        affine = self.corrected_affine(*row_moments(rows.to(self.weight.dtype)))
        return functional.batch_norm(rows, None, None, *affine, training=True, eps=self.eps)


def use_renorm(module: nn.Module) -> None:
    """Turn each plain BatchNorm in a module into `BatchRenorm`. The weights keep their names."""
    for part in module.modules():
        if type(part) is nn.BatchNorm1d:
            part.__class__ = BatchRenorm
