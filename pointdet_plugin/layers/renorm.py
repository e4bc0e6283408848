"""Batch renormalisation (Ioffe, 2017), for batches of one or two scenes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class BatchRenorm(nn.BatchNorm1d):
    """Has BatchNorm's gradients, but gives what the running statistics would, in training too.

    Scenes differ so much that a network trained on each one's own statistics comes to need them.
    """

    def corrected_affine(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        """Track a batch's statistics. Give a weight and bias that swap them for the running."""
        layer: Any = self
        layer.num_batches_tracked += 1
        share = (1 / layer.num_batches_tracked).clamp(min=layer.momentum).to(mean.dtype)
        layer.running_mean.lerp_(mean, share)
        inverse_std = (layer.running_var.lerp_(variance, share) + self.eps).rsqrt()
        scale = (variance + self.eps).sqrt() * inverse_std
        shift = (mean - layer.running_mean) * inverse_std
        return self.weight * scale, torch.addcmul(self.bias, self.weight, shift)

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return super().forward(rows)
        values = rows.detach().to(self.weight.dtype)
        mean = values.mean(0)
        affine = self.corrected_affine(mean, (values - mean).square_().mean(0))
        return functional.batch_norm(rows, None, None, *affine, training=True, eps=self.eps)


def use_renorm(module: nn.Module) -> None:
    """Turn each plain BatchNorm in a module into `BatchRenorm`. The weights keep their names."""
    for part in module.modules():
        if type(part) is nn.BatchNorm1d:
            part.__class__ = BatchRenorm
