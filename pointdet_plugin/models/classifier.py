"""The model that names a whole cloud."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample
from mmengine.model import BaseModel
from torch import Tensor

from .batching import stack_if_equal


@MODELS.register_module()
class PointClassifier(BaseModel):
    """Reads each sample's `gt_label`, and predicts its `pred_label` and `pred_scores`."""

    def __init__(
        self,
        backbone: dict[str, Any],
        cls_head: dict[str, Any],
        data_preprocessor: dict[str, Any] | None = None,
        init_cfg: dict[str, Any] | None = None,
        train_cfg: None = None,  # mmdet3d's init_model passes it to every model
    ) -> None:
        super().__init__(data_preprocessor, init_cfg)
        self.backbone = MODELS.build(backbone)
        self.cls_head = MODELS.build(cls_head)

    def forward(
        self,
        inputs: dict[str, list[Tensor]],
        data_samples: Sequence[Det3DDataSample] = (),
        mode: str = "tensor",
    ) -> Any:
        feats = self.backbone(stack_if_equal(inputs["points"]))
        if mode == "tensor":
            return self.cls_head(feats)
        if mode == "loss":
            labels = torch.tensor([sample.gt_label for sample in data_samples])
            device = inputs["points"][0].device
            return self.cls_head.loss(feats, labels.to(device, non_blocking=True))
        if mode != "predict":
            raise ValueError(f"mode must be tensor, loss or predict, not {mode!r}")
        for sample, scores in zip(data_samples, self.cls_head(feats).softmax(-1), strict=True):
            sample.set_data({"pred_scores": scores, "pred_label": scores.argmax()})
        return data_samples
