from mmdet3d.registry import MODELS

from ...layers import Decoder, FourierEncoding, SineEncoding
from .classification import PointClsHead
from .post_processing import ObjectnessNMS
from .queries import LearnedQueries, SampledQueries
from .segmentation import PointTransformerSegHead
from .three_detr_head import ThreeDETRHead

MODELS.register_module("SetDecoder", module=Decoder)
MODELS.register_module("FourierEncoding3D", module=FourierEncoding)
MODELS.register_module("SineEncoding3D", module=SineEncoding)

__all__ = [
    "LearnedQueries",
    "ObjectnessNMS",
    "PointClsHead",
    "PointTransformerSegHead",
    "SampledQueries",
    "ThreeDETRHead",
]
