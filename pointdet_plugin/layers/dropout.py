"""Dropout that is quick on a CPU."""

from torch import nn

from .cpu import attention as cpu
from .cpu.rule import fused_on_cpu


@fused_on_cpu(forward=cpu.dropout)
class Dropout(nn.Dropout):
    """`nn.Dropout`, whose masks on a CPU are other ones than PyTorch would draw."""
