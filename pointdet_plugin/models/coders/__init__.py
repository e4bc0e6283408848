from .three_detr_coder import ThreeDETRBoxCoder

__all__ = ["ThreeDETRBoxCoder"]
