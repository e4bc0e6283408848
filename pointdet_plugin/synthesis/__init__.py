"""Generated furnished rooms, for the demos, the tests and the benchmarks."""

from .furniture import CLASSES
from .generator import POINT_CLASSES, generate_object, generate_room

__all__ = ["CLASSES", "POINT_CLASSES", "generate_object", "generate_room"]
