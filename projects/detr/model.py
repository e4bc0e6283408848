"""DETR (Carion et al., 2020), on the layers and the matching of our 3DETR."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models import BaseDetector
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional

from pointdet_plugin.layers import MLP, Decoder, EncoderLayer, SineEncoding, padding_mask

from .criterion import ImageSetCriterion

Config = dict[str, Any]


@MODELS.register_module()
class ImageDETR(BaseDetector):
    """
    Args:
        layer: Arguments of every encoder and decoder layer.
        num_logits: Before "no object". The published model has one for each COCO id, used or not.
        class_logits: Which of them each of the data set's classes has. By default all, in order.
    """

    def __init__(
        self,
        backbone: Config,
        in_channels: int,
        layer: Config,
        num_layers: int,
        num_queries: int,
        num_logits: int,
        criterion: Config,
        class_logits: Sequence[int] | None = None,
        data_preprocessor: Config | None = None,
    ) -> None:
        super().__init__(data_preprocessor)
        channels = layer["channels"]
        self.backbone = MODELS.build(backbone)
        self.projection = nn.Conv2d(in_channels, channels, 1)
        self.position_encoding = SineEncoding(channels, num_axes=2)
        self.encoder = nn.ModuleList(EncoderLayer(**layer) for _ in range(num_layers))
        self.queries = nn.Embedding(num_queries, channels)
        self.decoder = Decoder(num_layers=num_layers, **layer)
        self.class_branch = nn.Linear(channels, num_logits + 1)
        self.box_branch = MLP([channels] * 3, out_channels=4, norm=False)
        self.class_logits = list(class_logits or range(num_logits))
        self.criterion = ImageSetCriterion(self.class_logits, num_logits, **criterion)

    def extract_feat(self, images: Tensor) -> Tensor:
        return self.projection(self.backbone(images)[-1])

    def _forward(self, images: Tensor, samples: Sequence[DetDataSample]) -> tuple[Tensor, Tensor]:
        """Each layer's (L, B, Q, logits), and its centres and sizes as fractions of the image."""
        grid = self.extract_feat(images)
        is_image = images.new_zeros(len(images), 1, *images.shape[2:])
        for pixels, sample in zip(is_image, samples, strict=True):
            pixels[:, : sample.img_shape[0], : sample.img_shape[1]] = 1
        is_image = functional.interpolate(is_image, grid.shape[2:])[:, 0]
        # Row and column, as fractions of the image without its padding.
        places = [is_image.cumsum(axis) / (is_image.sum(axis, True) + 1e-6) for axis in (1, 2)]
        position = self.position_encoding(torch.stack(places, dim=-1)).flatten(1, 2)

        memory, mask = grid.flatten(2).mT, padding_mask(is_image.flatten(1) > 0)
        for layer in self.encoder:
            memory = layer(memory, mask, position)
        queries = self.queries.weight.expand(len(images), -1, -1)
        decoded = self.decoder(queries, memory, position, memory_mask=mask)
        return self.class_branch(decoded).float(), self.box_branch(decoded).float().sigmoid()

    def loss(self, images: Tensor, samples: Sequence[DetDataSample]) -> dict[str, Tensor]:
        return self.criterion(*self._forward(images, samples), samples)

    def predict(self, images: Tensor, samples: list[DetDataSample]) -> list[DetDataSample]:
        """One box for each query, in the pixels of the image file. There is no NMS."""
        all_logits, all_boxes = self._forward(images, samples)
        for sample, logits, boxes in zip(samples, all_logits[-1], all_boxes[-1], strict=True):
            scores, labels = logits.softmax(-1)[:, self.class_logits].max(-1)
            size = boxes.new_tensor(sample.ori_shape[::-1]).repeat(2)
            corners = bbox_cxcywh_to_xyxy(boxes).clamp(0, 1) * size
            sample.pred_instances = InstanceData(bboxes=corners, scores=scores, labels=labels)
        return samples
