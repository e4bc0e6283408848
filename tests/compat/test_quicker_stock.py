import numpy as np
import pytest
import torch
from mmdet3d.datasets.transforms import PointSample
from mmdet3d.structures import DepthPoints

from ..helpers import load_config


@pytest.mark.parametrize("count", [30, 80])
def test_point_sample_draws_what_it_did(count):
    points, results = DepthPoints(torch.rand(50, 4), 4, {"height": 3}), []
    for sample in (
        PointSample._points_random_sampling,
        PointSample._points_random_sampling.__wrapped__,
    ):
        np.random.seed(0)
        results.append(sample(None, points, count))
    assert torch.equal(results[0].tensor, results[1].tensor)
    assert results[0].attribute_dims == {"height": 3}


def test_a_changed_config_is_formatted_anew():
    config = load_config("3detr_rooms")
    before = config.pretty_text
    config.randomness.seed = 123
    assert (
        config.pretty_text
        == before.replace("randomness = dict(seed=0)", "randomness = dict(seed=123)")
        != before
    )
