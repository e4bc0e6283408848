"""Generated furnished rooms, for the demo, the tests and the benchmarks."""

from .dataset import GeneratedRoomsDataset
from .furniture import CLASSES
from .generator import Room, generate_room

__all__ = ["CLASSES", "GeneratedRoomsDataset", "Room", "generate_room"]
