import pytest
import torch

from pointdet_plugin import ops
from pointdet_plugin.layers import PointSet, TransitionDown, point_set

from ..ops.samples import CLOUDS, cloud


@pytest.mark.parametrize("kind", CLOUDS)
def test_later_levels_get_the_points_of_fps_without_running_it(kind, monkeypatch):
    level = TransitionDown(3, 4, 4, stride=2)(PointSet.pack([cloud(kind, 400), cloud(kind, 90, 1)]))
    expected = ops.farthest_point_sample(level.xyz, [70, 45], level.offsets)
    monkeypatch.setattr(point_set, "farthest_point_sample", None)
    assert torch.equal(level.indices[level.farthest([70, 45])], level.indices[expected])


def test_other_points_or_too_few_are_sampled():
    level = TransitionDown(3, 4, 4, stride=2)(PointSet.pack([cloud("uniform", 100)]))
    for points, count in ((level._replace(xyz=level.xyz.flip(0)), 20), (level, 51)):
        assert torch.equal(points.farthest([count]), ops.farthest_point_sample(points.xyz, count))
