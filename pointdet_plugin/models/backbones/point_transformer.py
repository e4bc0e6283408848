"""Point Transformer V1 (Zhao et al., 2021)."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from ...layers import (
    Neighbourhood,
    PointAttentionBlock,
    PointPoolingBlock,
    PointSet,
    SceneContext,
    TransitionDown,
    TransitionUp,
)
from ...layers.recompute import recomputed
from ...layers.renorm import use_renorm
from .outputs import BackboneOutputs, check_input, to_outputs

# In `unit`s. A block's points are sparser than the input's, and its features count for more.
BLOCK_UNIT = 6


class Stage(nn.Module):
    """A transition to one resolution, and the blocks that work there."""

    def __init__(self, transition: nn.Module, blocks: Iterable[nn.Module]) -> None:
        super().__init__()
        self.transition = transition
        self.blocks = nn.ModuleList(blocks)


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
        use_xyz: Whether coordinates are features too. If not, moving a scene changes nothing.
        unit: The length that transitions and pooling blocks measure displacements in. About the
            spacing of the input points learns fastest.
        pooling_stages: So many stages, from the first, max-pool where the others attend.
        renorm: Use batch renormalisation, which unlike BatchNorm trains well at batch size 1.
        voxel_sizes: Each stage keeps the mean of each voxel of this size. This replaces `strides`,
            and with them FPS. Levels then differ in size from scene to scene.
        input_voxel_size: Average the input over such voxels first, so that a denser scan changes
            little and costs little more.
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
        use_xyz: bool = True,
        unit: float = 1.0,
        pooling_stages: int = 0,
        renorm: bool = False,
        voxel_sizes: Sequence[float] | None = None,
        input_voxel_size: float | None = None,
    ) -> None:
        super().__init__(init_cfg)
        # The argument that sets the levels, its values, and its name in `TransitionDown`.
        sampling: tuple[str, Sequence[Any], str] = "strides", strides, "stride"
        if num_points is not None:
            sampling = "num_points", num_points, "num_points"
        if voxel_sizes is not None:
            sampling = "voxel_sizes", voxel_sizes, "voxel_size"
        for name, values in (
            ("num_blocks", num_blocks),
            ("num_neighbours", num_neighbours),
            sampling[:2],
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
        self.use_xyz = use_xyz
        self.input_voxel_size = input_voxel_size

        def blocks(depth: int, width: int, count: int) -> Iterator[nn.Module]:
            for _ in range(count):
                if depth < pooling_stages:
                    yield PointPoolingBlock(width, BLOCK_UNIT * unit)
                else:
                    yield PointAttentionBlock(width, **(attention or {}))

        encoder, width = [], in_channels if use_xyz else in_channels - 3
        for depth, (out_width, k) in enumerate(zip(channels, num_neighbours, strict=True)):
            step = {sampling[2]: sampling[1][depth]}
            down = TransitionDown(
                width, out_width, k, unit=unit, pool_first=depth < pooling_stages, **step
            )
            encoder.append(Stage(down, blocks(depth, out_width, num_blocks[depth])))
            width = out_width
        decoder = []
        if fp_channels:
            decoder.append(Stage(SceneContext(width), blocks(depth, width, fp_blocks)))
        for depth, widths in zip(reversed(range(len(channels) - 1)), fp_channels, strict=False):
            up = TransitionUp(channels[depth], width, widths)
            width = widths[-1]
            decoder.append(Stage(up, blocks(depth, width, fp_blocks)))
        self.encoder: Any = nn.ModuleList(encoder)
        self.decoder: Any = nn.ModuleList(decoder)
        if renorm:
            use_renorm(self)
        self.encoder[:frozen_stages].requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "PointTransformerV1":
        super().train(mode)
        self.encoder[: self.frozen_stages].eval()
        return self

    def forward(self, points: Tensor | Sequence[Tensor]) -> BackboneOutputs:
        """Encode a (B, N, in_channels) batch, or a list of (N, in_channels) scenes of any sizes."""
        for scene in points:
            check_input(scene.shape, self.in_channels)
        current = PointSet.pack([scene.float() for scene in points])
        inputs = current._replace(features=current.features[:, 3:])
        current = current if self.use_xyz else inputs
        if self.input_voxel_size:
            current = current.voxel_means(self.input_voxel_size)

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

        if self.encoder[0].transition.samples or self.input_voxel_size:
            down.insert(0, inputs)
        up = up or down[-1:]
        return to_outputs(down, up, dense=isinstance(points, Tensor))

    def _attend(self, stage: Stage, points: PointSet, neighbourhood: Neighbourhood) -> PointSet:
        features = points.features
        for block in stage.blocks:
            if self.with_cp and block.training and torch.is_grad_enabled():
                features = recomputed(block, features, neighbourhood)
            else:
                features = block(features, neighbourhood)
        return points._replace(features=features)
