import pytest
import torch

from pointdet_plugin.models.heads import ObjectnessNMS, ScenePredictions

XYZ = torch.tensor([[0.0, 0, 0]] * 5 + [[5.0, 0, 0]] * 4 + [[9.0, 0, 0]] * 5)
BOXES = torch.tensor([[x, 0, 0, 1, 1, 1, 0] for x in (0.0, 0.1, 0.2, 5, 9)])
PROBABILITIES = torch.tensor(
    [
        [0.6, 0.2, 0.2],  # suppressed by the next, which is surer to be an object
        [0.5, 0.4, 0.1],
        [0.1, 0.4, 0.5],  # overlaps, but is of the other class
        [0.9, 0.05, 0.05],  # holds only four points
        [0.02, 0.02, 0.96],  # too unlikely
    ]
)


def process(xyz=XYZ, **settings):
    """Each detection's query, score and label."""
    scene = ScenePredictions(xyz, BOXES, PROBABILITIES[:, :2], 1 - PROBABILITIES[:, 2], False)
    boxes, scores, labels = ObjectnessNMS(**settings)(scene)
    return (boxes[:, None] == BOXES).all(-1).nonzero()[:, 1], scores, labels


def test_emits_every_class_of_the_kept_queries():
    queries, scores, labels = process()
    assert (queries.tolist(), labels.tolist()) == ([1, 1, 2, 2], [0, 1, 1, 0])
    assert scores.tolist() == pytest.approx([0.45, 0.36, 0.2, 0.05])


def test_can_emit_the_best_class_alone():
    queries, _, labels = process(per_class_proposal=False)
    assert (queries.tolist(), labels.tolist()) == ([1, 2], [0, 1])


def test_keeps_the_surest_box_when_all_are_empty():
    assert process(XYZ + 50)[0].tolist() == [3, 3]


def test_may_keep_nothing():
    assert [len(part) for part in process(score_thr=0.99)] == [0, 0, 0]
