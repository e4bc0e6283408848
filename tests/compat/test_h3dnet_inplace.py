import torch
from mmdet3d.registry import MODELS

from ..helpers import load_config


def test_the_refinement_layer_may_be_added_to_in_place():
    config = load_config("mmdet3d::h3dnet/h3dnet_8xb3_scannet-seg.py")
    layer = MODELS.build(config.model.roi_head.bbox_head).bbox_pred[0]
    features = torch.randn(2, layer.in_channels, 4, requires_grad=True)
    out = layer(features)
    out += 1
    out.square().sum().backward()
    assert features.grad.abs().sum() > 0
