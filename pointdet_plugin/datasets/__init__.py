"""Pipeline transforms and generated rooms."""

from . import transforms
from .rooms import GeneratedRoomsDataset

__all__ = ["GeneratedRoomsDataset", "transforms"]
