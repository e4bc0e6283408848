"""The detector that joins a point backbone to a set-prediction head."""

from typing import Any

import torch
from mmdet3d.models import VoteNet
from mmdet3d.registry import MODELS
from torch import Tensor


@MODELS.register_module()
class SetDetector3D(VoteNet):
    """VoteNet's way of calling a backbone and a head, with the input checked first."""

    def extract_feat(self, batch_inputs_dict: dict[str, list[Tensor]]) -> Any:
        scenes = batch_inputs_dict["points"]
        sizes = [len(points) for points in scenes]
        if 0 in sizes:
            raise ValueError(f"scene {sizes.index(0)} of the batch has no points")
        if len(set(sizes)) > 1:
            raise ValueError(
                f"the scenes of a batch must be of one size, not {sizes}: "
                "put PointSample in the pipeline, or use a batch size of 1"
            )
        features = self.backbone(torch.stack(scenes).float())
        return self.neck(features) if self.with_neck else features
