"""Metrics."""

from ..compat import import_stack

import_stack()

from .accuracy import PointClsMetric
from .indoor_metric import IndoorAPMetric

__all__ = ["IndoorAPMetric", "PointClsMetric"]
