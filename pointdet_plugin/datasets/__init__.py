"""Datasets, generated rooms and pipeline transforms."""

from ..compat import import_stack

import_stack()

from . import rooms, transforms
from .modelnet import ModelNetDataset
from .scans import ScansDataset

__all__ = ["ModelNetDataset", "ScansDataset", "rooms", "transforms"]
