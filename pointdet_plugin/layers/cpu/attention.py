"""Dropout that keeps no mask, and attention that keeps no matrix or visits only near points."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...ops import ball_query
from ...ops.attention import attention_with_dropout, attention_within_balls
from ...ops.dropout import hashed_dropout
from ...ops.packing import first_rows
from .rule import is_float32, is_inference

MAX_BALL = 128  # with fuller balls, dense attention is as fast


class _Balls(NamedTuple):
    """A mask that is nearly all False, as each query's keys."""

    members: Tensor  # (B * N, K) packed rows, from a ball query


def dropout(layer: Any, features: Tensor) -> Tensor | None:
    drops = layer.training and 0 < layer.p < 1 and is_float32(features)
    return hashed_dropout(features, layer.p) if drops else None


def attend(layer: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any) -> Tensor | None:
    if isinstance(mask, _Balls):
        return attention_within_balls(query, key, value, mask.members)
    drops = layer.training and 0 < layer.dropout < 1 and is_float32(query)
    if drops and (mask is None or mask.dtype == torch.bool):
        return attention_with_dropout(query, key, value, mask, layer.dropout)
    return None


def mask_within(layer: Any, xyz: Tensor, radius: float) -> _Balls | None:
    """The rule has passed the whole layer, so `attend` is what will read it."""
    if not is_inference(layer):
        return None
    members = ball_query(xyz, xyz, radius, MAX_BALL)
    if (members[..., -1] != members[..., 0]).any():  # a ball with no padding may have been cut
        return None
    return _Balls((members + first_rows(xyz, dims=3)).flatten(0, 1))
