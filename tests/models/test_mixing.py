"""Every backbone under every head, and each detection head with the other's parts."""

from itertools import product

import pytest
import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample

from pointdet_plugin.structures import box_tensor

from ..helpers import load_config, room_batch, seg_sample

WIDTH, NUM_POINTS = 16, 400
POINT_TRANSFORMER = {
    "type": "PointTransformerV1",
    "channels": (WIDTH, WIDTH, WIDTH),
    "num_blocks": (1, 1, 1),
    "num_neighbours": (8, 8, 8),
    "strides": (1, 3, 3),
}
BACKBONES = {
    "PTv1": POINT_TRANSFORMER | {"fp_channels": ((WIDTH,), (WIDTH,))},
    "PTv1, no decoder": POINT_TRANSFORMER | {"fp_channels": ()},
    "PTv1 on voxels": POINT_TRANSFORMER
    | {"fp_channels": ((WIDTH,),), "voxel_sizes": (0.3, 0.6, 1.2), "input_voxel_size": 0.1},
    "3DETR": {
        "type": "ThreeDETREncoder",
        "pre_encoder": {"num_points": 128, "radius": 1, "num_neighbours": 8, "channels": [WIDTH]},
        "num_layers": 1,
    },
    "PointNet++": {
        "type": "PointNet2SASSG",
        "num_points": (128, 32),
        "radius": (1, 2),
        "num_samples": (8, 8),
        "sa_channels": ((WIDTH,), (WIDTH,)),
        "fp_channels": ((WIDTH,),),
    },
}
HEADS = {  # each with its config, and the setting that takes the backbone's width
    "3DETR": ("3detr_rooms", "bbox_head.in_channels"),
    "PointDet": ("pointdet_rooms", "bbox_head.in_channels"),
    "segmentation": ("ptv1_rooms-seg", "decode_head.channels"),
    "classification": ("ptv1_objects-cls", "cls_head.in_channels"),
}
QUERIES = [
    ("3DETR", "SampledQueries"),
    ("3DETR", "LearnedQueries"),
    ("PointDet", "SampledQueries"),
    ("PointDet", "TopScoreQueries"),
]
YAW_BIN_LOSSES = {
    "yaw_bin": {"type": "SetYawBinLoss"},
    "yaw_residual": {"type": "SetYawResidualLoss"},
}
CODERS = {  # each with the losses that its yaw needs
    "3DETR's": ({"type": "ThreeDETRBoxCoder"}, {}),
    "3DETR's, oriented": ({"type": "ThreeDETRBoxCoder", "num_yaw_bins": 12}, YAW_BIN_LOSSES),
    "relative": ({"type": "RelativeBoxCoder"}, {}),
    "relative, oriented": (
        {"type": "RelativeBoxCoder", "oriented": True},
        {"yaw": {"type": "SetL1Loss", "code": "yaw"}},
    ),
}


def build(head, backbone="3DETR", options=None):
    name, width_setting = HEADS[head]
    options = {width_setting: WIDTH} | (options or {})
    config = load_config(name, {f"model.{key}": value for key, value in options.items()})
    config.model.backbone = BACKBONES[backbone] | {"in_channels": 3}
    if "bbox_head" in config.model:
        config.model.test_cfg.score_thr = 0
    return MODELS.build(config.model)


def train_and_predict(model, inputs, samples):
    """The predictions, after a step in which every weight got a finite gradient."""
    model.parse_losses(model(inputs, samples, mode="loss"))[0].backward()
    for name, weight in model.named_parameters():
        assert weight.grad is not None, name
        assert weight.grad.isfinite().all(), name
    torch.optim.AdamW(model.parameters()).step()
    with torch.no_grad():
        return model.eval()(inputs, [Det3DDataSample() for _ in samples], mode="predict")


def assert_detects(model, oriented=False):
    for result in train_and_predict(model, *room_batch(2, NUM_POINTS, oriented)):
        found = result.pred_instances_3d
        boxes, scores = box_tensor(found.bboxes_3d), found.scores_3d
        assert len(boxes) > 0
        assert boxes.isfinite().all()
        assert (boxes[:, 3:6] > 0).all()
        assert boxes[:, 6].any() == oriented
        assert 1 >= scores[0] >= scores[-1] > 0
        assert (scores.diff() <= 0).all()
        assert found.labels_3d.max() < model.bbox_head.num_classes


@pytest.mark.parametrize(("head", "backbone"), list(product(HEADS, BACKBONES)))
def test_any_backbone_fits_any_head(head, backbone):
    model, (inputs, _) = build(head, backbone), room_batch(2, NUM_POINTS)
    if head == "segmentation":
        samples = [seg_sample(torch.arange(NUM_POINTS) % 8) for _ in range(2)]
        for result in train_and_predict(model, inputs, samples):
            assert result.pts_seg_logits.pts_seg_logits.shape == (8, NUM_POINTS)
            assert result.pts_seg_logits.pts_seg_logits.isfinite().all()
    elif head == "classification":
        samples = [Det3DDataSample(metainfo={"gt_label": label}) for label in (0, 1)]
        for result in train_and_predict(model, inputs, samples):
            assert result.pred_scores.shape == (model.cls_head.num_classes,)
            assert result.pred_scores.isfinite().all()
    else:
        assert_detects(model)


@pytest.mark.parametrize("post_processing", ["ObjectnessNMS", "VotingNMS"])
@pytest.mark.parametrize("coder", CODERS)
@pytest.mark.parametrize(("head", "queries"), QUERIES)
def test_a_head_takes_the_other_heads_parts(head, queries, coder, post_processing):
    settings, losses = CODERS[coder]
    options = {
        "bbox_head.queries.type": queries,
        "bbox_head.bbox_coder": {"_delete_": True, **settings},
        "bbox_head.losses": losses,
        "test_cfg": {"_delete_": True, "type": post_processing},
    }
    assert_detects(build(head, options=options), oriented="oriented" in coder)


def test_3detr_matches_by_its_queries_places():
    assert_detects(
        build("3DETR", options={"train_cfg.assigner.match_costs": [{"type": "PriorCost3D"}]})
    )


@pytest.mark.parametrize(
    ("head", "options", "words"),
    [
        ("3DETR", {"bbox_head.queries.type": "TopScoreQueries"}, "ThreeDETRHead makes none"),
        ("PointDet", {"bbox_head.queries.type": "LearnedQueries"}, "picks no points"),
        ("3DETR", {"bbox_head.losses.more": {"type": "SetQualityLoss"}}, "as a sigmoid"),
        (
            "PointDet",
            {"bbox_head.losses.cls": {"type": "SetClassLoss", "no_object_weight": 0.1}},
            "SetClassLoss reads logits as a softmax",
        ),
        (
            "PointDet",
            {"train_cfg.assigner.match_costs": [{"type": "ObjectnessCost"}]},
            "ObjectnessCost reads logits as a softmax",
        ),
        ("PointDet", {"bbox_head.losses": YAW_BIN_LOSSES}, "needs the code 'yaw_bin'"),
        ("3DETR", {"bbox_head.losses.size.code": "yaw"}, "gives only center, size"),
    ],
)
def test_a_part_that_cannot_fit_is_refused_when_built(head, options, words):
    with pytest.raises(ValueError, match=words):
        build(head, options=options)


@pytest.mark.parametrize("head", ["segmentation", "classification"])
def test_3detrs_encoder_refuses_scenes_of_unequal_size(head):
    with pytest.raises(ValueError, match=r"one size, not \[300, 200\]"):
        build(head)({"points": [torch.rand(300, 3), torch.rand(200, 3)]})
