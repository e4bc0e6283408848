from .relative_coder import RelativeBoxCoder
from .three_detr_coder import ThreeDETRBoxCoder

__all__ = ["RelativeBoxCoder", "ThreeDETRBoxCoder"]
