from .criterion import SetCriterion
from .terms import (
    SetClassLoss,
    SetGIoULoss,
    SetL1Loss,
    SetQualityLoss,
    SetTargets,
    SetYawBinLoss,
    SetYawResidualLoss,
)

__all__ = [
    "SetClassLoss",
    "SetCriterion",
    "SetGIoULoss",
    "SetL1Loss",
    "SetQualityLoss",
    "SetTargets",
    "SetYawBinLoss",
    "SetYawResidualLoss",
]
