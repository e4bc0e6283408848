"""Metrics."""

from .accuracy import PointClsMetric
from .indoor_metric import IndoorAPMetric

__all__ = ["IndoorAPMetric", "PointClsMetric"]
