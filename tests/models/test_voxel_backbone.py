"""`PointTransformerV1` on a voxel hierarchy, and scenes of unequal size under PointDet's head."""

import numpy as np
import pytest
import torch
from mmdet3d.registry import MODELS
from mmdet3d.structures import DepthInstance3DBoxes, PointData
from torch.testing import assert_close

from benchmarks.clouds import as_sample
from pointdet_plugin import Detector
from pointdet_plugin.engine.devices import choose_device
from pointdet_plugin.io import read_points
from pointdet_plugin.models.backbones.outputs import final_points
from pointdet_plugin.ops.voxels import voxel_means
from pointdet_plugin.synthesis import generate_room

from ..apis.test_detector import untrained
from ..helpers import load_config

VOXELS = {"model.backbone.voxel_sizes": (0.25, 0.55, 1.2), "model.backbone.input_voxel_size": 0.1}
ROOMS = [generate_room(seed, count) for seed, count in enumerate((3000, 1200, 150))]
SCENES = [
    torch.from_numpy(np.c_[one.points[:, [0, 1, 2, 2]], one.points[:, 3:] / 255]) for one in ROOMS
]
SAMPLES = list(map(as_sample, ROOMS))


def build(name="pointdet_rooms", options=VOXELS):
    model = MODELS.build(load_config(name, options).model)
    for weight in model.parameters():  # or every box would start the same
        weight.data += 0.02 * torch.randn_like(weight)
    return model.eval()


def test_voxel_means_equal_a_plain_loop(device):
    xyz, features, offsets = torch.randn(500, 3), torch.randn(500, 2), (0, 300, 301, 500)
    means = voxel_means(xyz.to(device), features.to(device), offsets, 0.9)
    expected, sizes = [], []
    for scene in torch.cat([xyz, features], 1).split((300, 1, 199)):
        cells = ((scene[:, :3] - scene[:, :3].mean(0)) / 0.9).floor()
        expected += [scene[(cells == cell).all(1)].mean(0) for cell in cells.unique(dim=0)]
        sizes.append(len(expected))
    assert means.offsets == (0, *sizes)
    found = torch.cat([means.xyz, means.features], 1).cpu()
    assert_close(found, torch.stack(expected), rtol=0, atol=0.9 / 2048)  # it rounds to a 4096th


@torch.no_grad()
def predicted(model, scenes):
    results = model({"points": scenes}, [SAMPLES[0].clone() for _ in scenes], "predict")
    return [
        (one.pred_instances_3d.bboxes_3d.tensor, one.pred_instances_3d.scores_3d) for one in results
    ]


def test_shuffling_a_scan_changes_no_box():
    model, order = build(), torch.randperm(len(SCENES[0]))
    ((boxes, scores),), ((shuffled, _),) = (
        predicted(model, [one]) for one in (SCENES[0], SCENES[0][order])
    )
    assert len(scores) > 10
    assert_close(shuffled, boxes, rtol=0, atol=1e-4)


@pytest.mark.parametrize("options", [VOXELS, {}], ids=["voxels", "FPS"])
def test_a_scene_gives_the_same_boxes_and_losses_alone_and_among_unequal_ones(options):
    model = build(options=options)
    together = predicted(model, SCENES)
    assert len(together[0][0]) > 10
    for scene, found in zip(SCENES, together, strict=True):
        assert_close(found, predicted(model, [scene])[0], rtol=0, atol=1e-4)

    def summed(scenes, samples):
        losses = model({"points": scenes}, samples, "loss")
        count = sum(len(one.gt_instances_3d) for one in samples)
        return torch.stack([sum(terms) for terms in losses.values()]) * count

    model.bbox_head.queries.test_share = 0  # as in training
    alone = sum(
        summed([scene], [sample]) for scene, sample in zip(SCENES[:2], SAMPLES, strict=False)
    )
    assert_close(summed(SCENES[:2], SAMPLES[:2]), alone, rtol=1e-4, atol=1e-4)


def test_padding_in_a_dense_batch_is_not_seen():
    backbone, batch = build().backbone, torch.stack([scene[:1200] for scene in SCENES[:2]])
    outputs = backbone(batch)
    assert (
        outputs["fp_xyz"][-1].shape[1] == max(outputs["final_sizes"]) > min(outputs["final_sizes"])
    )
    assert_close(final_points(outputs)[:3], final_points(backbone(list(batch)))[:3])
    stands_for = batch[[[0], [1]], outputs["fp_indices"][-1], :3]
    assert (stands_for - outputs["fp_xyz"][-1]).norm(dim=-1).max() < 0.35


def test_it_trains_on_a_device_with_a_scene_of_fewer_points_than_queries(on_device):
    model = build().train()
    with on_device():
        device = choose_device(None)
        scenes, samples = ([one.to(device) for one in part] for part in (SCENES, SAMPLES))
        loss = model.parse_losses(model.to(device)({"points": scenes}, samples, "loss"))[0]
        loss.backward()
        assert 0 < float(loss.detach()) < 1e3
        assert all(bool(weight.grad.isfinite().all()) for weight in model.parameters())


def test_a_detector_gives_it_every_point(tmp_path):
    detector = Detector(untrained(tmp_path / "a.pth", "pointdet_rooms", VOXELS))
    scan = detector.prepare(read_points(generate_room(0, 20_000).points))
    (piece,) = scan.pieces()
    assert len(piece.points) == len(scan.kept) > 19_900


def test_stock_votenet_trains_and_predicts_on_it():
    model = build("votenet_ptv1_scannet-3d", {"model.backbone.voxel_sizes": (0.1, 0.2, 0.4, 0.8)})
    rooms = [generate_room(seed, 2000) for seed in range(2)]
    inputs = {"points": [torch.from_numpy(room.points[:, [0, 1, 2, 2]]) for room in rooms]}
    samples = list(map(as_sample, rooms))
    for sample, room in zip(samples, rooms, strict=True):
        masks = map(torch.from_numpy, (room.point_labels, room.point_instances))
        sample.gt_pts_seg = PointData(pts_semantic_mask=next(masks), pts_instance_mask=next(masks))
        sample.set_metainfo({"box_type_3d": DepthInstance3DBoxes})
    model.parse_losses(model.train()(inputs, samples, "loss"))[0].backward()
    assert 0 < model.backbone.encoder[0].transition.mlp.linears[0].weight.grad.norm() < torch.inf
    assert len(model.eval()(inputs, samples, "predict")[1].pred_instances_3d) > 0
