from .costs import CenterCost3D, GIoUCost3D, ObjectnessCost
from .set_assigner import SetAssigner3D

__all__ = ["CenterCost3D", "GIoUCost3D", "ObjectnessCost", "SetAssigner3D"]
