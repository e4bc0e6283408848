"""Datasets, generated rooms and pipeline transforms."""

from . import rooms, transforms
from .modelnet import ModelNetDataset
from .scans import ScansDataset

__all__ = ["ModelNetDataset", "ScansDataset", "rooms", "transforms"]
