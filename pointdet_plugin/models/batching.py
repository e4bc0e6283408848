"""The form in which a batch goes to a backbone."""

from collections.abc import Sequence

import torch
from torch import Tensor


def stack_if_equal(scenes: Sequence[Tensor]) -> Tensor | Sequence[Tensor]:
    """A dense batch, which every backbone takes, or else a list, for `PointTransformerV1`."""
    sizes = [len(points) for points in scenes]
    if 0 in sizes:
        raise ValueError(f"scene {sizes.index(0)} of the batch has no points")
    return torch.stack(list(scenes)).float() if len(set(sizes)) == 1 else scenes


def check_dense(batch: Tensor | Sequence[Tensor]) -> None:
    if not isinstance(batch, Tensor):
        raise ValueError(
            f"the scenes of a batch must be of one size, not {list(map(len, batch))}: "
            "put PointSample in the pipeline, or use a batch size of 1"
        )
