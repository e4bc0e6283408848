"""The encoder of 3DETR and 3DETR-m."""

from collections.abc import Sequence
from typing import Any

from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from ...layers import EncoderLayer, PointSet, SetAbstraction
from ..batching import check_dense
from .outputs import BackboneOutputs, check_input, to_outputs


@MODELS.register_module()
class ThreeDETREncoder(BaseModule):
    """One set abstraction, then self-attention among its points.

    Args:
        in_channels: Values for each input point, counting xyz.
        pre_encoder: Arguments of `SetAbstraction`. Its last width is the attention's.
        mask_radii: For each layer, the distance in metres within which points attend.
        downsample: Arguments of a second `SetAbstraction`, which follows the first layer.
    """

    def __init__(
        self,
        in_channels: int,
        pre_encoder: dict[str, Any],
        num_layers: int = 3,
        num_heads: int = 4,
        ffn_channels: int = 128,
        dropout: float = 0.1,
        mask_radii: Sequence[float] | None = None,
        downsample: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        if mask_radii is not None and (len(mask_radii) != num_layers or min(mask_radii) <= 0):
            raise ValueError(f"mask_radii needs {num_layers} positive radii, not {mask_radii}")
        self.in_channels = in_channels
        self.mask_radii = mask_radii
        self.pre_encoder = SetAbstraction(in_channels - 3, **pre_encoder)
        first_width = self.pre_encoder.out_channels
        self.downsample = SetAbstraction(first_width, **downsample) if downsample else None
        later_width = self.downsample.out_channels if self.downsample else first_width
        self.layers: Any = nn.ModuleList(
            EncoderLayer(later_width if depth else first_width, num_heads, ffn_channels, dropout)
            for depth in range(num_layers)
        )

    def forward(self, points: Tensor) -> BackboneOutputs:
        """Encode (B, N, in_channels) points."""
        check_dense(points)
        check_input(points.shape[1:], self.in_channels)
        levels = [PointSet.from_input(points)]
        encoded = self.pre_encoder(levels[0])
        levels.append(encoded)
        for depth, layer in enumerate(self.layers):
            radii = self.mask_radii
            mask = layer.mask_within(encoded.xyz, radii[depth]) if radii else None
            encoded = encoded._replace(features=layer(encoded.features, mask))
            if depth == 0 and self.downsample is not None:
                encoded = self.downsample(encoded)
                levels.append(encoded)
        return to_outputs(levels, [encoded])
