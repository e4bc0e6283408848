"""Point Transformer's segmentation head."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.utils import reduce_mean
from mmdet3d.models.decode_heads.decode_head import Base3DDecodeHead
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample
from torch import Tensor

from ...layers import MLP
from ...layers.roles import mark_as_outputs
from ..backbones.outputs import BackboneOutputs, features_at_input


@MODELS.register_module()
class PointTransformerSegHead(Base3DDecodeHead):
    """An MLP on each input point. A backbone that ends on fewer has its features interpolated."""

    def __init__(
        self, channels: int, num_classes: int, dropout_ratio: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(channels, num_classes, dropout_ratio, **kwargs)
        self.mlp = MLP([channels, channels], bias=True)
        mark_as_outputs(self.conv_seg)

    def forward(self, feats: BackboneOutputs) -> Tensor:
        """(B, classes, N) logits. Packed scenes count as a batch of one."""
        return self.cls_seg(self.mlp(features_at_input(feats)).mT)

    def loss_by_feat(
        self, seg_logit: Tensor, samples: Sequence[Det3DDataSample]
    ) -> dict[str, Tensor]:
        labels = torch.cat([sample.gt_pts_seg.pts_semantic_mask for sample in samples]).long()
        logits = seg_logit.mT.flatten(0, 1).float()
        settings: dict[str, Any] = {"ignore_index": self.ignore_index}
        if getattr(self.loss_decode, "avg_non_ignore", False):
            # Its own count waits for the GPU, and covers this process alone.
            settings["avg_factor"] = reduce_mean((labels != self.ignore_index).sum().float())
        return {"loss_sem_seg": self.loss_decode(logits, labels, **settings)}
