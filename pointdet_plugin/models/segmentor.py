"""The segmentor for crops of unequal size and for whole rooms."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet3d.models import EncoderDecoder3D
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample
from mmengine.config import ConfigDict
from torch import Tensor

from .batching import stack_if_equal
from .whole_room import label_room

Inputs = dict[str, list[Tensor]]


@MODELS.register_module()
class PointSegmentor(EncoderDecoder3D):
    """`EncoderDecoder3D` without padding, and with `test_cfg=dict(mode="voxel", ...)`.

    That mode takes the `voxel_size`, `max_points`, `max_passes` and `batch_size` of `label_room`.
    Validation makes `val_passes` passes, by default one.

    Args:
        from_corner: Move each crop's lowest corner to the origin, as Point Transformer does.
    """

    test_cfg: Any

    def __init__(self, *args: Any, from_corner: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.from_corner = from_corner

    def extract_feat(self, batch_inputs: Tensor | Sequence[Tensor]) -> Any:
        scenes = list(batch_inputs)
        if self.from_corner:
            scenes = [_from_corner(scene) if len(scene) else scene for scene in scenes]
        return super().extract_feat(stack_if_equal(scenes))

    def loss(
        self, batch_inputs_dict: Inputs, samples: Sequence[Det3DDataSample]
    ) -> dict[str, Tensor]:
        feats = self.extract_feat(batch_inputs_dict["points"])
        losses = self._decode_head_forward_train(feats, samples)
        if self.with_auxiliary_head:
            losses |= self._auxiliary_head_forward_train(feats, samples)
        if self.with_regularization_loss:
            losses |= self._loss_regularization_forward_train()
        return losses

    def val_step(self, data: Any) -> list[Det3DDataSample]:
        settings = self.test_cfg
        self.test_cfg = ConfigDict(settings, max_passes=settings.get("val_passes", 1))
        try:
            return super().val_step(data)
        finally:
            self.test_cfg = settings

    def inference(self, points: Tensor, batch_input_metas: list[dict], rescale: bool) -> Tensor:
        settings = {key: value for key, value in self.test_cfg.items() if key != "val_passes"}
        if settings.pop("mode") != "voxel":
            return super().inference(points, batch_input_metas, rescale)

        def network(crops: Tensor) -> Tensor:
            return self.encode_decode(crops, batch_input_metas * len(crops)).mT

        rooms = [label_room(network, room.float(), self.num_classes, **settings) for room in points]
        return torch.stack(rooms).mT

    def _forward(self, batch_inputs_dict: Inputs, samples: Any = None) -> Tensor:
        return self.decode_head(self.extract_feat(batch_inputs_dict["points"]))


def _from_corner(scene: Tensor) -> Tensor:
    return torch.cat([scene[:, :3] - scene[:, :3].amin(0), scene[:, 3:]], dim=1)
