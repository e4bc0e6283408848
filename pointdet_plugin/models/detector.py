"""The detector that joins a point backbone to a set-prediction head."""

from typing import Any

from mmdet3d.models import VoteNet
from mmdet3d.registry import MODELS
from torch import Tensor

from .batching import check_dense, stack_if_equal


@MODELS.register_module()
class SetDetector3D(VoteNet):
    """VoteNet's way of calling a backbone and a head, with the input checked first."""

    def extract_feat(self, batch_inputs_dict: dict[str, list[Tensor]]) -> Any:
        batch = stack_if_equal(batch_inputs_dict["points"])
        if not getattr(self.bbox_head, "takes_unequal_scenes", False):
            check_dense(batch)
        features = self.backbone(batch)
        return self.neck(features) if self.with_neck else features
