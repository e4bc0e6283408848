"""Metrics."""

from .indoor_metric import IndoorAPMetric

__all__ = ["IndoorAPMetric"]
