from .point_transformer import PointTransformerV1
from .three_detr_encoder import ThreeDETREncoder

__all__ = ["PointTransformerV1", "ThreeDETREncoder"]
