import copy

import pytest
import torch
from torch.testing import assert_close

from pointdet_plugin.layers import neighbourhood
from pointdet_plugin.models.backbones import PointTransformerV1

SMALL = {
    "in_channels": 4,
    "channels": (8, 16, 32),
    "num_blocks": (1, 2, 1),
    "num_neighbours": (8, 16, 16),
    "strides": (1, 4, 4),
    "fp_channels": ((16,), (8,)),
}


def backbone(**changes):
    return PointTransformerV1(**SMALL | changes)


def train_step(model, points):
    model(points)["fp_features"][-1].square().mean().backward()


@pytest.mark.parametrize(
    ("changes", "down", "up"),
    [
        ({}, [(8, 400), (16, 100), (32, 25)], [(32, 25), (16, 100), (8, 400)]),
        ({"fp_channels": ()}, [(8, 400), (16, 100), (32, 25)], [(32, 25)]),
        (
            {"num_points": (200, 64, 16), "fp_channels": ((16, 24),)},
            [(1, 400), (8, 200), (16, 64), (32, 16)],
            [(32, 16), (24, 64)],
        ),
    ],
)
def test_meets_the_stock_contract(changes, down, up):
    points = torch.rand(2, 400, 4)
    outputs = backbone(**changes)(points)
    assert len(outputs) == 6
    for prefix, shapes in (("sa", down), ("fp", up)):
        assert [tuple(features.shape[1:]) for features in outputs[f"{prefix}_features"]] == shapes
        assert all(features.is_contiguous() for features in outputs[f"{prefix}_features"])
        for xyz, indices in zip(
            outputs[f"{prefix}_xyz"], outputs[f"{prefix}_indices"], strict=True
        ):
            assert indices.dtype == torch.int64
            assert torch.equal(xyz[1], points[1, indices[1], :3])


@torch.no_grad()
def test_a_scene_gives_the_same_output_alone_and_among_unequal_scenes():
    model, scenes = backbone().eval(), [torch.rand(size, 4) for size in (700, 1, 32, 333)]
    outputs = model(scenes)
    assert outputs["fp_offsets"][-1] == (0, 700, 701, 733, 1066)
    together = outputs["fp_features"][-1][0].split([700, 1, 32, 333], dim=1)
    for scene, features in zip(scenes, together, strict=True):
        assert_close(features, model(scene[None])["fp_features"][-1][0])


@pytest.mark.parametrize(
    "points", [torch.rand(1, 32, 4), torch.ones(1, 200, 4)], ids=["few", "same"]
)
def test_poor_clouds_train(points):
    model = backbone()
    train_step(model, points)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_neighbours_are_searched_once_for_each_resolution(monkeypatch):
    searches, knn = [], neighbourhood.knn

    def counted(xyz, queries, *arguments):
        searches.append((len(xyz), len(queries)))
        return knn(xyz, queries, *arguments)

    monkeypatch.setattr(neighbourhood, "knn", counted)
    backbone()(torch.rand(1, 400, 4))
    assert [size for size, queries in searches if size == queries] == [400, 100, 25]


def test_checkpointing_changes_nothing_with_renorm():
    plain = backbone(renorm=True)
    recomputing = copy.deepcopy(plain)
    recomputing.with_cp = True
    for points in (torch.rand(1, 300, 4), 3 * torch.rand(1, 300, 4)):
        for model in (plain, recomputing):
            train_step(model, points)
    assert_close(recomputing.state_dict(), plain.state_dict())
    assert_close(*([p.grad for p in model.parameters()] for model in (recomputing, plain)))


def test_checkpointing_saves_memory_and_changes_nothing():
    points, plain = torch.rand(2, 300, 4), backbone()
    recomputing = copy.deepcopy(plain)
    recomputing.with_cp = True
    saved = []
    for model in (plain, recomputing):
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t, s=sizes: s.append(t.numel()) or t, lambda t: t
        ):
            train_step(model, points)
        saved.append(sum(sizes))
    assert saved[1] < saved[0] / 2
    assert_close(recomputing.state_dict(), plain.state_dict())
    assert_close(*([p.grad for p in model.parameters()] for model in (recomputing, plain)))


def test_frozen_stages_keep_their_weights_and_statistics():
    model = backbone(frozen_stages=2).train()
    before = copy.deepcopy(model.encoder[:2].state_dict())
    train_step(model, torch.rand(2, 300, 4))
    assert_close(model.encoder[:2].state_dict(), before, atol=0, rtol=0)
    for name, parameter in model.named_parameters():
        assert (parameter.grad is None) == name.startswith(("encoder.0", "encoder.1"))


def test_init_cfg_loads_a_backbone_out_of_a_checkpoint(tmp_path):
    trained = backbone().state_dict()
    torch.save({"state_dict": {f"backbone.{k}": v for k, v in trained.items()}}, tmp_path / "a.pth")
    model = backbone(
        init_cfg={
            "type": "Pretrained",
            "checkpoint": str(tmp_path / "a.pth"),
            "prefix": "backbone.",
        }
    )
    model.init_weights()
    assert_close(model.state_dict(), trained, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"strides": (1, 4)}, "strides needs one value for each of 3 stages"),
        ({"num_points": (9,)}, "num_points needs one value"),
        ({"fp_channels": ((8,),) * 3}, "at most 2 steps"),
        ({"frozen_stages": 4}, "from 0 to 3"),
        ({"in_channels": 6}, "in_channels=6"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        backbone(**changes)(torch.rand(1, 50, 4))
