import pytest

from pointdet_plugin.evaluation import PointClsMetric


def test_overall_and_class_accuracy():
    metric = PointClsMetric()
    pairs = [(0, 0), (0, 0), (0, 1), (2, 0)]
    metric.process({}, [{"gt_label": true, "pred_label": found} for true, found in pairs])
    assert metric.evaluate(4) == pytest.approx({"accuracy": 1 / 2, "class_accuracy": 1 / 3})
