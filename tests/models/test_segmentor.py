import pytest
import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import Det3DDataSample
from torch.testing import assert_close

from pointdet_plugin.models.backbones.outputs import features_at_input
from pointdet_plugin.models.whole_room import covering_crops, label_room

from ..helpers import load_config, seg_sample


def segmentor(options=None):
    return MODELS.build(load_config("ptv1_rooms-seg", options).model)


def test_crops_cover_every_point():
    xyz = torch.rand(3000, 3) * torch.tensor([9, 4, 2])
    crops = list(covering_crops(xyz, 500))
    assert all(len(crop.unique()) == 500 for crop in crops)
    assert len(torch.cat(crops).unique()) == 3000
    assert len(crops) < 25


@pytest.mark.parametrize("batch_size", [1, 10])
@pytest.mark.parametrize("max_points", [100, 10_000])
def test_every_point_gets_its_own_logits(max_points, batch_size):
    points, seen = torch.rand(2000, 5), []

    def network(crops):
        seen.append(crops.shape[:2])
        return crops[..., 3:]

    assert_close(label_room(network, points, 2, 0.2, max_points, None, batch_size), points[:, 3:])
    assert max(seen) == (batch_size, min(max_points, 125))


@torch.no_grad()
def test_validation_makes_one_pass_and_testing_all_in_batches():
    model = segmentor({"model.test_cfg.voxel_size": 0.25, "model.test_cfg.batch_size": 10}).eval()
    room, seen = torch.cat([torch.zeros(1, 6), *[torch.rand(100, 6)] * 3]), []
    model.backbone.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))

    def logits(step):
        seen.clear()
        (sample,) = step({"inputs": {"points": [room]}, "data_samples": [Det3DDataSample()]})
        return sample.pts_seg_logits.pts_seg_logits

    logits(model.val_step)
    assert seen == [1]
    batched, passes = logits(model.test_step), sum(seen)
    assert seen[0] == 10
    model.test_cfg.batch_size = 1
    assert_close(logits(model.test_step), batched)
    assert seen == [1] * passes


def test_with_one_pass_a_point_takes_its_voxels_logits():
    points = torch.tensor(
        [[0.0, 0, 0, 1], [5, 0, 0, 2], [0.1, 0, 0, 3], [5.1, 0, 0, 4], [0.2, 0, 0, 5]]
    )
    for passes, expected in ((1, [1, 2, 1, 2, 1]), (2, [1, 2, 3, 4, 2])):
        assert (
            label_room(lambda crops: crops[..., 3:], points, 1, 1.0, 99, passes)[:, 0].tolist()
            == expected
        )


@torch.no_grad()
def test_a_room_is_labelled_alike_anywhere_and_in_any_batch():
    model = segmentor({"model.test_cfg.max_points": 400, "model.test_cfg.voxel_size": 0.125}).eval()
    room, other = (torch.randint(256, (size, 6)) / 128 for size in (900, 50))
    moved = room + torch.tensor([1000, -1000, 0, 0, 0, 0])
    samples = model(
        {"points": [room, other, moved]}, [Det3DDataSample() for _ in range(3)], "predict"
    )
    assert [len(sample.pred_pts_seg.pts_semantic_mask) for sample in samples] == [900, 50, 900]
    assert_close(samples[2].pts_seg_logits.pts_seg_logits, samples[0].pts_seg_logits.pts_seg_logits)


@pytest.mark.parametrize("sizes", [(300, 300), (300, 200)])
def test_the_loss_is_the_mean_over_labelled_points(sizes):
    model = segmentor({"model.decode_head.loss_decode.class_weight": None})
    inputs = {"points": [torch.rand(size, 6) for size in sizes]}
    labels = torch.randint(9, (sum(sizes),))
    loss = model(inputs, [seg_sample(part) for part in labels.split(sizes)], "loss")
    logits = model(inputs, mode="tensor").mT.flatten(0, 1)
    expected = torch.nn.functional.cross_entropy(logits, labels, ignore_index=8)
    assert_close(loss["decode.loss_sem_seg"], expected)


@torch.no_grad()
@pytest.mark.parametrize("sizes", [(300, 300), (300, 200)])
@pytest.mark.parametrize("first_count", [40, 300])  # 300 keeps every point, in another order
def test_features_are_interpolated_to_the_points_that_a_backbone_drops(sizes, first_count):
    model = segmentor({"model.backbone.num_points": [first_count, 20, 10, 5]}).eval()
    scenes = [torch.rand(size, 6) for size in sizes]
    feats = model.extract_feat(scenes)
    found = features_at_input(feats).flatten(0, 1).split(sizes)
    coarse_xyz = feats["fp_xyz"][-1].flatten(0, 1).split(first_count)
    coarse = feats["fp_features"][-1].mT.flatten(0, 1).split(first_count)
    for scene, xyz, features, own in zip(scenes, coarse_xyz, coarse, found, strict=True):
        from_corner = scene[:, :3] - scene[:, :3].amin(0)
        distances, nearest = (from_corner[:, None] - xyz).norm(dim=-1).topk(3, largest=False)
        weights = torch.nn.functional.normalize(1 / (distances + 1e-8), p=1)
        assert_close(own, (features[nearest] * weights[..., None]).sum(1))
