"""Dropout that is quick on a CPU."""

from torch import Tensor, nn

from ..ops.dropout import hashed_dropout
from .fast_paths import is_eager_cpu_float


class Dropout(nn.Dropout):
    def forward(self, features: Tensor) -> Tensor:
        if self.training and 0 < self.p < 1 and is_eager_cpu_float(features):
            return hashed_dropout(features, self.p)
        return super().forward(features)
