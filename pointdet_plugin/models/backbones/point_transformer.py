"""Point Transformer V1 (Zhao et al., 2021)."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from ...layers import (
    Neighbourhood,
    PointAttentionBlock,
    PointSet,
    SceneContext,
    TransitionDown,
    TransitionUp,
)
from ...layers.recompute import recomputed
from .outputs import BackboneOutputs, as_batch, check_input, to_outputs


class Stage(nn.Module):
    """A transition to one resolution, and the attention blocks that work there."""

    def __init__(
        self, transition: nn.Module, channels: int, num_blocks: int, attention: dict[str, Any]
    ) -> None:
        super().__init__()
        self.transition = transition
        self.blocks = nn.ModuleList(
            PointAttentionBlock(channels, **attention) for _ in range(num_blocks)
        )


@MODELS.register_module()
class PointTransformerV1(BaseModule):
    """A U-Net of point attention. The defaults are the official segmentation network's.

    Args:
        in_channels: Values for each input point, counting xyz.
        channels: Each encoder stage's width. The next four also give one value a stage.
        num_blocks: Attention blocks after the stage's transition.
        num_neighbours: The k of its pooling and its attention.
        strides: It keeps one point in so many.
        num_points: Or it keeps so many points. This replaces `strides`; None keeps every point.
        fp_channels: For each step back to a finer stage, the widths of its transition's MLPs.
            Fewer steps make a partial decoder, and () makes none.
        fp_blocks: Attention blocks in each decoder stage.
        attention: Arguments of `PointAttention`.
        frozen_stages: So many encoder stages, from the first, do not train.
        with_cp: Recompute each block in the backward pass, to save memory.
    """

    def __init__(
        self,
        in_channels: int = 6,
        channels: Sequence[int] = (32, 64, 128, 256, 512),
        num_blocks: Sequence[int] = (1, 2, 3, 5, 2),
        num_neighbours: Sequence[int] = (8, 16, 16, 16, 16),
        strides: Sequence[int] = (1, 4, 4, 4, 4),
        num_points: Sequence[int | None] | None = None,
        fp_channels: Sequence[Sequence[int]] = ((256,), (128,), (64,), (32,)),
        fp_blocks: int = 1,
        attention: dict[str, Any] | None = None,
        frozen_stages: int = 0,
        with_cp: bool = False,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        sampling = ("strides", strides) if num_points is None else ("num_points", num_points)
        for name, values in (
            ("num_blocks", num_blocks),
            ("num_neighbours", num_neighbours),
            sampling,
        ):
            if len(values) != len(channels):
                raise ValueError(f"{name} needs one value for each of {len(channels)} stages")
        if len(fp_channels) >= len(channels):
            raise ValueError(f"fp_channels may hold at most {len(channels) - 1} steps")
        if not 0 <= frozen_stages <= len(channels):
            raise ValueError(f"frozen_stages must be from 0 to {len(channels)}")
        self.in_channels = in_channels
        self.num_neighbours = num_neighbours
        self.frozen_stages = frozen_stages
        self.with_cp = with_cp
        attention = attention or {}

        encoder, width = [], in_channels
        for depth, out_width in enumerate(channels):
            stride, count = (strides[depth], None) if num_points is None else (1, num_points[depth])
            down = TransitionDown(width, out_width, num_neighbours[depth], stride, count)
            encoder.append(Stage(down, out_width, num_blocks[depth], attention))
            width = out_width
        decoder = [Stage(SceneContext(width), width, fp_blocks, attention)] if fp_channels else []
        for skip_width, widths in zip(channels[-2::-1], fp_channels, strict=False):
            up = TransitionUp(skip_width, width, widths)
            width = widths[-1]
            decoder.append(Stage(up, width, fp_blocks, attention))
        self.encoder: Any = nn.ModuleList(encoder)
        self.decoder: Any = nn.ModuleList(decoder)
        self.encoder[:frozen_stages].requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "PointTransformerV1":
        super().train(mode)
        self.encoder[: self.frozen_stages].eval()
        return self

    def forward(self, points: Tensor | Sequence[Tensor]) -> BackboneOutputs:
        """Encode a (B, N, in_channels) batch, or a list of (N, in_channels) scenes of any sizes."""
        for scene in points:
            check_input(scene.shape, self.in_channels)
        inputs = current = PointSet.pack([scene.float() for scene in points])

        down, neighbourhoods = [], []
        for stage, k in zip(self.encoder, self.num_neighbours, strict=True):
            current = stage.transition(current)
            neighbourhoods.append(Neighbourhood.search(current, current, k))
            current = self._attend(stage, current, neighbourhoods[-1])
            down.append(current)

        up: list[PointSet] = []
        for stage, skip, near in zip(self.decoder, down[::-1], neighbourhoods[::-1], strict=False):
            merged = stage.transition(skip, *up[-1:])  # the first has no coarser level
            up.append(self._attend(stage, merged, near))

        if self.encoder[0].transition.samples:
            down.insert(0, inputs._replace(features=inputs.features[:, 3:]))
        up = up or down[-1:]
        if isinstance(points, Tensor):
            down, up = ([as_batch(level, len(points)) for level in path] for path in (down, up))
        return to_outputs(down, up)

    def _attend(self, stage: Stage, points: PointSet, neighbourhood: Neighbourhood) -> PointSet:
        features = points.features
        for block in stage.blocks:
            if self.with_cp and block.training and torch.is_grad_enabled():
                features = recomputed(block, features, neighbourhood)
            else:
                features = block(features, neighbourhood)
        return points._replace(features=features)
