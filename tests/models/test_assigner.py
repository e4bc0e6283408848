from itertools import permutations

import numpy as np
import pytest
import torch
from mmdet3d.registry import TASK_UTILS
from mmengine.structures import InstanceData
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from pointdet_plugin.models.assigners import CenterCost3D, ObjectnessCost, SetAssigner3D
from pointdet_plugin.models.assigners.matching import cheapest_matching
from pointdet_plugin.ops import box_giou_3d
from pointdet_plugin.structures import depth_boxes

from ..helpers import data_sample, room_batch, small_model
from ..ops.samples import random_boxes

COSTS = [
    {"type": "mmdet3d.GIoUCost3D", "weight": 2},
    {"type": "mmdet3d.CenterCost3D", "weight": 0.5},
    {"type": "mmdet3d.ObjectnessCost"},
    {"type": "mmdet.ClassificationCost"},
    {"type": "mmdet.FocalLossCost"},
]


def scene(queries, boxes, seed=0):
    predicted = InstanceData(bboxes_3d=random_boxes(queries, seed), scores=torch.randn(queries, 4))
    true = InstanceData(bboxes_3d=random_boxes(boxes, seed + 100), labels=torch.arange(boxes) % 3)
    return predicted, true


def test_finds_the_cheapest_matching():
    predicted, true = scene(6, 3)
    giou = box_giou_3d(predicted.bboxes_3d, true.bboxes_3d)
    best = max(permutations(range(6), 3), key=lambda queries: giou[list(queries), [0, 1, 2]].sum())
    result = SetAssigner3D({"type": "GIoUCost3D"}).assign(predicted, true)
    assert result.gt_inds[list(best)].tolist() == [1, 2, 3]
    assert result.labels.tolist() == [index - 1 for index in result.gt_inds.tolist()]


@pytest.mark.parametrize(("queries", "boxes"), [(20, 7), (20, 0), (4, 7)])
def test_agrees_with_mmdets_assigner(queries, boxes):
    predicted, true = scene(queries, boxes)
    expected = TASK_UTILS.build({"type": "mmdet.HungarianAssigner", "match_costs": COSTS}).assign(
        predicted, true
    )
    as_mmdet3d = InstanceData(bboxes_3d=depth_boxes(true.bboxes_3d), labels_3d=true.labels)
    result = SetAssigner3D(COSTS).assign(predicted, as_mmdet3d)
    assert torch.equal(result.gt_inds, expected.gt_inds)
    assert torch.equal(result.labels, expected.labels)
    assert result.num_gts == boxes


def test_a_batch_is_matched_layer_by_layer_with_one_copy(monkeypatch):
    scenes = [scene(3 * 10, boxes, seed) for seed, boxes in enumerate([4, 0, 7])]
    assigner, copies = SetAssigner3D(COSTS[1:]), []
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "cpu", lambda tensor: copies.append(tensor) or tensor)
        gt_inds = assigner.assign_batch(*zip(*scenes, strict=True), [None] * 3, num_layers=3)
    assert len(copies) == 1
    for position, (predicted, true) in enumerate(scenes):
        for layer in range(3):
            expected = assigner.assign(predicted[10 * layer : 10 * layer + 10], true).gt_inds
            assert torch.equal(gt_inds[layer, position], expected)


def test_cost_values():
    predicted = InstanceData(
        bboxes_3d=torch.tensor([[1.0, 2, 3, 1, 1, 1, 0]]), scores=torch.zeros(1, 4)
    )
    true = InstanceData(bboxes_3d=torch.tensor([[0.0, 0, 0, 1, 1, 1, 0]]))
    assert CenterCost3D(2)(predicted, true).item() == 12
    assert (
        CenterCost3D(relative=True)(predicted, true, {"scene_extent": torch.tensor([2, 4, 6])})
        == 1.5
    )
    assert ObjectnessCost(2)(predicted, true).item() == -1.5
    with pytest.raises(ValueError, match="scene_extent"):
        CenterCost3D(relative=True)(predicted, true)


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_non_finite_cost_names_the_scene_and_the_term(value):
    inputs, samples = room_batch()
    samples[1] = data_sample([[0, 0, 0, value, 1, 1, 0]], [0], lidar_path="points/kitchen.bin")
    with pytest.raises(
        ValueError, match=r"points/kitchen\.bin holds NaN or infinity, in GIoUCost3D\."
    ):
        small_model()(inputs, samples, mode="loss")


def test_bfloat16_scores_are_matched():
    predicted, true = scene(20, 5)
    predicted.scores = predicted.scores.bfloat16()
    assert sorted(SetAssigner3D(COSTS).assign(predicted, true).gt_inds.tolist())[-6:] == [
        0,
        1,
        2,
        3,
        4,
        5,
    ]


def test_the_head_gets_the_same_loss_from_mmdets_assigner():
    ours = small_model({"train_cfg.assigner.match_costs": COSTS})
    theirs = small_model(
        {"train_cfg.assigner": {"type": "mmdet.HungarianAssigner", "match_costs": COSTS}}
    )
    theirs.load_state_dict(ours.state_dict())
    assert ours(*room_batch(), mode="loss") == theirs(*room_batch(), mode="loss")


def nearest_matches(starts, centres, **settings):
    def boxes(xs):
        return torch.tensor([[x, 0, 0, 1.0, 0, 0, 0] for x in xs])

    assigner = SetAssigner3D({"type": "PriorCost3D"}, **settings)
    truth = InstanceData(bboxes_3d=boxes(centres), labels=torch.zeros(len(centres)).long())
    return assigner.assign(InstanceData(priors=boxes(starts)), truth).gt_inds.tolist()


def test_each_box_takes_several_queries_but_starves_no_other():
    assert nearest_matches([0, 1, 2, 5, 9, 10], [0, 10], queries_per_box=2) == [1, 1, 0, 0, 2, 2]
    assert nearest_matches([0, 1, 2], [0, 10], queries_per_box=3) == [1, 0, 2]


def test_a_pair_that_costs_too_much_is_not_matched():
    assert nearest_matches([0, 0.1, 3], [0, 10], max_cost=0.7) == [1, 0, 0]


@pytest.mark.parametrize("seed", range(30))
def test_shortlists_find_the_cheapest_matching(seed):
    rng = np.random.default_rng(seed)
    starts = rng.random((2000, 3)).round(1 if seed % 3 == 0 else 6)
    centres = rng.random((rng.integers(1, 25), 3)) * rng.choice([0.01, 0.2, 1])  # some compete
    costs = cdist(starts, centres).astype("f4") * rng.uniform(1, 9, len(centres)).astype("f4")
    costs = costs.clip(max=rng.choice([0.2, np.inf]))
    queries, boxes = cheapest_matching(costs, 5)
    assert len(set(queries)) == len(queries)
    assert np.bincount(boxes).tolist() == [5] * len(centres)
    whole = costs.repeat(5, axis=1).astype(float)
    least = whole[linear_sum_assignment(whole)].sum()
    assert costs[queries, boxes].sum(dtype=float) == pytest.approx(least, rel=1e-12)


def test_a_subclass_with_its_own_call_gets_single_scenes():
    class Farthest(CenterCost3D):
        def __call__(self, pred_instances, gt_instances, img_meta=None):
            assert pred_instances.bboxes_3d.dim() == 2
            return -super().__call__(pred_instances, gt_instances, img_meta)

    predicted, true = scene(9, 1)
    farthest = (predicted.bboxes_3d - true.bboxes_3d)[:, :3].abs().sum(1).argmax()
    assert SetAssigner3D({"type": Farthest}).assign(predicted, true).gt_inds.argmax() == farthest
