import math

import pytest
import torch
from mmdet3d.registry import MODELS
from mmengine.optim import build_optim_wrapper
from torch.testing import assert_close

from pointdet_plugin.layers import PointSet
from pointdet_plugin.models import BoxPredictions
from pointdet_plugin.models.heads import Candidates, ScenePredictions, TopScoreQueries, VotingNMS
from pointdet_plugin.models.losses import SetQualityLoss, SetTargets
from pointdet_plugin.ops import box_iou_3d
from pointdet_plugin.structures import box_tensor
from pointdet_plugin.synthesis import generate_room

from ..helpers import data_sample, load_config

CONFIGS = ["pointdet_rooms", "pointdet_rooms-oriented"]


def scene(seed, oriented=False):
    room = generate_room(seed, 3000, oriented)
    xyz, rgb = torch.from_numpy(room.points).split(3, dim=1)
    return torch.cat([xyz, xyz[:, 2:], rgb / 256 - 0.5], dim=1), data_sample(
        room.boxes, room.labels
    )


def detect(model, *scenes):
    with torch.no_grad():
        samples = [data_sample(torch.zeros(0, 7), []) for _ in scenes]
        found = model.eval()({"points": list(scenes)}, samples, mode="predict")
    found = [sample.pred_instances_3d for sample in found]
    return [(box_tensor(one.bboxes_3d), one.scores_3d, one.labels_3d) for one in found]


def recall(found, sample, shift=0):
    truth = sample.gt_instances_3d
    boxes, scores, labels = found
    iou = box_iou_3d(box_tensor(truth.bboxes_3d) + shift, boxes)
    right = (iou > 0.25) & (truth.labels_3d[:, None] == labels) & (scores > 0.25)
    return right.any(1).float().mean()


@pytest.fixture(scope="module", params=CONFIGS)
def fitted(request):
    """A model that has learned one room at batch size 1, and that room."""
    torch.manual_seed(0)
    config = load_config(request.param)
    model = MODELS.build(config.model)
    optimiser = build_optim_wrapper(model, config.optim_wrapper)
    points, sample = scene(1, oriented="oriented" in request.param)
    for step in range(150):
        optimiser.param_groups[0]["lr"] = 0.005 * min(1, (150 - step) / 100)
        shuffled = points[torch.randperm(len(points))]  # or it would learn one sampling of them
        model.train_step({"inputs": {"points": [shuffled]}, "data_samples": [sample]}, optimiser)
    return model, points, sample


def test_it_learns_a_room(fitted):
    model, points, sample = fitted
    assert recall(detect(model, points)[0], sample) > 0.8


def test_moving_a_scene_only_moves_its_boxes(fitted):
    model, points, _ = fitted
    points = torch.cat(
        [(points[:, :3] * 1024).round() / 1024, points[:, 3:]], dim=1
    )  # moves exactly
    shift = torch.tensor([128.0, -64, 32, 0, 0, 0, 0])
    (here,), (there,) = detect(model, points), detect(model, points + shift)
    assert_close(there[0][:8] - shift, here[0][:8], atol=1e-3, rtol=0)
    assert_close(there[1][:8], here[1][:8], atol=1e-3, rtol=0)


def test_a_scene_of_many_rooms_loses_none_of_them(fitted):
    model, points, sample = fitted
    shifts = [torch.tensor([16.0 * n, 0, 0, 0, 0, 0, 0]) for n in range(24)]
    (found,) = detect(model, torch.cat([points + shift for shift in shifts]))
    assert (found[1] > 0.25).sum() > model.bbox_head.queries.num_queries
    assert min(recall(found, sample, shift) for shift in shifts) > 0.6


def test_a_scene_gives_the_same_boxes_alone_and_in_a_batch(fitted):
    model, points, _ = fitted
    (alone,), (_, second) = detect(model, points), detect(model, scene(2)[0], points)
    assert_close([part[:8] for part in second], [part[:8] for part in alone], atol=1e-4, rtol=0)


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize(
    "case", ["room", "no boxes", "200 boxes", "32 points", "one place", "flat"]
)
def test_every_weight_gets_a_finite_gradient(config, case):
    model = MODELS.build(load_config(config).model)
    points, sample = scene(0)
    if case.endswith("boxes"):
        count = 200 * (case == "200 boxes")
        sample = data_sample(torch.rand(count, 7), torch.zeros(count, dtype=torch.int64))
    flat = points * torch.tensor([1, 1, 0, 0, 1, 1, 1])
    points = {"32 points": points[:32], "one place": points * 0, "flat": flat}.get(case, points)
    model.parse_losses(model({"points": [points]}, [sample], mode="loss"))[0].backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    assert all(part.isfinite().all() for part in detect(model, points)[0])


def test_it_runs_under_autocast():
    model, (points, sample) = MODELS.build(load_config(CONFIGS[1]).model), scene(0)
    exact = model.parse_losses(model({"points": [points]}, [sample], mode="loss"))[0]
    with torch.autocast("cpu"):
        loss = model.parse_losses(model({"points": [points]}, [sample], mode="loss"))[0]
    loss.backward()
    assert loss.dtype == torch.float32
    assert loss.item() == pytest.approx(exact.item(), rel=0.1)


def test_the_best_points_become_queries():
    logits, memory = torch.randn(2, 100, 3), PointSet.from_input(torch.rand(2, 100, 3))
    logits[0, 7, 2] = logits[1, 9, 0] = 9
    queries = TopScoreQueries(5, test_share=0.2)
    candidates = Candidates(memory, torch.rand(2, 100, 4), None, logits)
    assert queries(candidates).picks[:, 0].tolist() == [7, 9]
    assert [queries.train(mode)(candidates).xyz.shape[1] for mode in (True, False)] == [5, 20]


def test_the_class_target_rises_with_iou():
    true = torch.tensor([0.0, 0, 0, 1, 1, 1, 0]).expand(1, 1, 3, 7)
    boxes = true * torch.tensor([1, 0.5, 1])[:, None].pow(torch.eye(7)[3])
    matched, labels = torch.tensor([[[True, True, False]]]), torch.ones(1, 1, 3, dtype=torch.int64)
    targets = SetTargets(matched, labels, true, {}, torch.tensor(2.0))

    def loss(scores):
        logits = torch.tensor([[0, score] for score in scores]).logit(eps=1e-6)[None, None]
        return SetQualityLoss(min_target=0.2)(
            BoxPredictions(logits, boxes, {}, None, None), targets
        )

    assert loss([1, 0.6, 0]) < 1e-9
    assert loss([1, 0.5, 0]).item() == pytest.approx(0.1**2 * math.log(2) / 2, rel=1e-3)


@pytest.mark.parametrize("oriented", [False, True])
def test_a_kept_box_is_the_mean_of_its_class_around_it(oriented):
    boxes = torch.tensor([[x, 0, 0, 2, 1, 1, 0] for x in (0, 0.4, -0.4, 9)])
    if oriented:
        boxes[1, 3:] = torch.tensor([1, 2, 1, math.pi / 2])  # the same shape, written another way
    scores = torch.tensor([[0.8, 0], [0.4, 0], [0, 0.7], [0.01, 0.1]])
    predicted = ScenePredictions(boxes[:, :3], boxes, scores, scores.amax(1), oriented)
    found, scores, labels = VotingNMS()(predicted)
    vote = 0.4**2 * (1.6 / 2.4)
    expected = [[x, 0, 0, 2, 1, 1, 0] for x in (0.4 * vote / (0.8**2 + vote), -0.4, 9)]
    assert_close(found, torch.tensor(expected))
    assert_close(scores, torch.tensor([0.8, 0.7, 0.1]))
    assert labels.tolist() == [0, 1, 1]
    assert_close(VotingNMS(vote_thr=1)(predicted)[0][0], boxes[0])
    assert len(VotingNMS(score_thr=0.9)(predicted)[0]) == 0
