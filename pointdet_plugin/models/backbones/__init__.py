from .three_detr_encoder import ThreeDETREncoder

__all__ = ["ThreeDETREncoder"]
