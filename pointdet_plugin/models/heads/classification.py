"""Classifies a whole cloud."""

from collections.abc import Sequence
from typing import Any

from mmdet3d.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor

from ...layers import MLP
from ...layers.roles import mark_as_outputs
from ..backbones.outputs import BackboneOutputs, final_points


@MODELS.register_module()
class PointClsHead(BaseModule):
    """An MLP on the mean of the backbone's last features."""

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        hidden_channels: Sequence[int] = (256, 128),
        dropout: float = 0.5,
        loss: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.num_classes = num_classes
        self.mlp = MLP([in_channels, *hidden_channels], num_classes, dropout=dropout)
        mark_as_outputs(self.mlp.out)
        self.loss_cls = MODELS.build(loss or {"type": "mmdet.CrossEntropyLoss"})

    def forward(self, feats: BackboneOutputs) -> Tensor:
        """(B, classes) logits."""
        return self.mlp(final_points(feats).scene_means()).float()

    def loss(self, feats: BackboneOutputs, labels: Tensor) -> dict[str, Tensor]:
        return {"loss_cls": self.loss_cls(self(feats), labels)}
