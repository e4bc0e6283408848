from .protocol import BoxCoder, BoxCodes, BoxReference
from .relative_coder import RelativeBoxCoder
from .three_detr_coder import ThreeDETRBoxCoder

__all__ = ["BoxCoder", "BoxCodes", "BoxReference", "RelativeBoxCoder", "ThreeDETRBoxCoder"]
