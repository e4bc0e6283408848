import math

import pytest
import torch
from mmdet3d.structures import Det3DDataSample
from torch.testing import assert_close

from pointdet_plugin.structures import box_tensor

from ..helpers import data_sample, room_batch, small_model
from ..ops.samples import random_boxes

ORIENTED = {
    "bbox_head.bbox_coder.num_yaw_bins": 12,
    "bbox_head.losses.yaw_bin": {"type": "SetYawBinLoss"},
    "bbox_head.losses.yaw_residual": {"type": "SetYawResidualLoss"},
}
VARIANTS = {
    "plain": {"backbone.mask_radii": None},
    "oriented": ORIENTED,
    "sine": {"bbox_head.position_encoding.type": "SineEncoding3D"},
    "learned": {"bbox_head.queries.type": "LearnedQueries"},
    "downsampled": {
        "backbone.downsample": {
            "num_points": 128,
            "radius": 1,
            "num_neighbours": 8,
            "channels": [32],
        },
        "bbox_head.in_channels": 32,
    },
}
NO_BOXES = (torch.zeros(0, 7), torch.zeros(0, dtype=torch.int64))


def backward(model, inputs, samples):
    """The logged losses, after checking that every parameter got a finite gradient."""
    loss, logged = model.parse_losses(model(inputs, samples, mode="loss"))
    loss.backward()
    for name, parameter in model.named_parameters():
        assert parameter.grad is not None, name
        assert parameter.grad.isfinite().all(), name
    return {name: value.item() for name, value in logged.items()}


@torch.no_grad()
def detect(model, scenes):
    samples = model.eval()({"points": scenes}, [Det3DDataSample() for _ in scenes], mode="predict")
    return [sample.pred_instances_3d for sample in samples]


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_learns(variant):
    model = small_model(VARIANTS[variant])
    batch = room_batch(oriented=variant == "oriented")
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    losses = []
    for _ in range(15):
        optimizer.zero_grad()
        losses.append(backward(model, *batch)["loss"])
        optimizer.step()
    assert losses[-1] < 0.75 * losses[0]


@pytest.mark.parametrize("empty_scenes", [1, 2])
@pytest.mark.parametrize("options", [{}, ORIENTED])
def test_scenes_without_boxes_give_a_finite_loss(empty_scenes, options):
    inputs, samples = room_batch()
    samples[:empty_scenes] = [data_sample(*NO_BOXES) for _ in range(empty_scenes)]
    losses = backward(small_model(options), inputs, samples)
    assert 0 < losses["loss_cls"] < math.inf
    assert (losses["loss_center"] == 0) == (empty_scenes == 2)


def test_more_boxes_than_queries_trains_and_says_so_once(monkeypatch):
    said = []
    monkeypatch.setattr(
        "pointdet_plugin.models.assigners.set_assigner.print_log",
        lambda text, **_: said.append(text),
    )
    inputs, _ = room_batch()
    samples = [data_sample(random_boxes(200), torch.arange(200) % 6)] * 2
    model = small_model()
    assert all(math.isfinite(backward(model, inputs, samples)["loss"]) for _ in range(2))
    assert len(said) == 1
    assert "200 boxes but there are only 96 queries" in said[0]


@pytest.mark.parametrize(
    "points",
    [
        torch.arange(96.0).view(32, 3) % 7 / 7,
        torch.ones(1, 3),
        torch.ones(500, 3),
        torch.eye(3)[:2].repeat(200, 1),
    ],
    ids=["32 points", "one point", "all the same", "flat"],
)
def test_poor_clouds_give_finite_results(points):
    model = small_model()
    losses = backward(model, {"points": [points]}, [data_sample(random_boxes(2), [0, 1])])
    assert math.isfinite(losses["loss"])
    (found,) = detect(model, [points])
    assert len(found) > 0
    assert found.bboxes_3d.tensor.isfinite().all()
    assert found.scores_3d.isfinite().all()


def test_float64_input_trains_as_float32_does():
    model, (inputs, samples) = small_model(), room_batch()
    expected = backward(model, inputs, samples)
    for sample in samples:
        sample.gt_instances_3d.bboxes_3d = box_tensor(sample.gt_instances_3d.bboxes_3d).double()
    assert backward(model, {"points": [p.double() for p in inputs["points"]]}, samples) == expected


def test_a_scan_gives_the_same_boxes_alone_or_in_a_batch():
    model, scenes = small_model(), room_batch(3)[0]["points"]
    (alone,), (again,), batched = (
        detect(model, scenes[1:2]),
        detect(model, scenes[1:2]),
        detect(model, scenes)[1],
    )
    assert torch.equal(alone.bboxes_3d.tensor, again.bboxes_3d.tensor)
    assert_close(batched.scores_3d, alone.scores_3d)
    assert_close(batched.bboxes_3d.tensor.sort(0).values, alone.bboxes_3d.tensor.sort(0).values)


@torch.no_grad()
def test_a_scene_a_kilometre_away_gives_the_same_boxes_there():
    model, points = small_model().eval(), (room_batch(1)[0]["points"][0] * 256).round() / 256
    near, far = (model({"points": [points + shift]}, mode="tensor") for shift in (0, 1000))
    assert_close(far.logits, near.logits)
    assert_close(far.boxes[..., :3] - 1000, near.boxes[..., :3], atol=2e-4, rtol=0)


def test_an_aligned_model_learns_the_hulls_of_oriented_boxes():
    model, inputs = small_model(), room_batch(1)[0]
    turned = data_sample([[0, 0, 0.5, 2, 1, 1, math.pi / 2]], [0])
    hull = data_sample([[0, 0, 0.5, 1, 2, 1, 0]], [0])
    assert backward(model, inputs, [turned]) == pytest.approx(
        backward(model, inputs, [hull]), rel=1e-5
    )


def test_the_backbone_meets_the_stock_contract():
    points = torch.stack(room_batch()[0]["points"])
    outputs = small_model(VARIANTS["downsampled"]).backbone(points)
    assert [xyz.shape[1] for xyz in outputs["sa_xyz"]] == [2000, 256, 128]
    for prefix in ("sa", "fp"):
        parts = (outputs[f"{prefix}_{part}"] for part in ("xyz", "features", "indices"))
        for xyz, features, indices in zip(*parts, strict=True):
            assert torch.equal(xyz[1], points[1, indices[1]])
            assert features.is_contiguous()
            assert features.shape[2] == xyz.shape[1]


def test_the_model_compiles_into_one_graph():
    model, points = small_model(ORIENTED), torch.stack(room_batch()[0]["points"])

    def forward(points):
        return model.bbox_head(model.backbone(points)).boxes

    if torch.__version__ < "2.4":
        pytest.skip("this torch cannot trace NamedTuple methods")
    assert_close(
        torch.compile(forward, fullgraph=True, backend="aot_eager")(points), forward(points)
    )


@pytest.mark.parametrize(
    ("scenes", "message"),
    [
        ([torch.zeros(0, 3)], "scene 0 of the batch has no points"),
        ([torch.zeros(9, 3), torch.zeros(8, 3)], "must be of one size"),
        ([torch.zeros(9, 6)], "in_channels=3"),
        ([torch.full((9, 3), torch.nan)], "NaN"),
    ],
)
def test_bad_input_is_named(scenes, message):
    with pytest.raises(ValueError, match=message):
        detect(small_model(), scenes)


def test_a_model_without_train_cfg_only_predicts():
    model, (inputs, samples) = small_model({"train_cfg": None}), room_batch()
    assert len(detect(model, inputs["points"])) == 2
    with pytest.raises(ValueError, match=r"train_cfg\.assigner"):
        model(inputs, samples, mode="loss")
