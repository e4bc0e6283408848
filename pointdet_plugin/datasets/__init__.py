"""Datasets, generated rooms and pipeline transforms."""

from . import rooms, transforms
from .modelnet import ModelNetDataset

__all__ = ["ModelNetDataset", "rooms", "transforms"]
