from .costs import CenterCost3D, GIoUCost3D, ObjectnessCost, PriorCost3D
from .set_assigner import SetAssigner3D

__all__ = ["CenterCost3D", "GIoUCost3D", "ObjectnessCost", "PriorCost3D", "SetAssigner3D"]
