from mmdet3d.registry import MODELS

from ...layers import BoxDecoderLayer, Decoder, FourierEncoding, SineEncoding
from .classification import PointClsHead
from .pointdet_head import PointDetHead
from .post_processing import ObjectnessNMS, PostProcessor, ScenePredictions, VotingNMS
from .queries import (
    Candidates,
    LearnedQueries,
    Queries,
    QuerySelector,
    SampledQueries,
    TopScoreQueries,
)
from .segmentation import PointTransformerSegHead
from .three_detr_head import ThreeDETRHead

MODELS.register_module("SetDecoder", module=Decoder)
MODELS.register_module("BoxDecoderLayer", module=BoxDecoderLayer)
MODELS.register_module("FourierEncoding3D", module=FourierEncoding)
MODELS.register_module("SineEncoding3D", module=SineEncoding)

__all__ = [
    "Candidates",
    "LearnedQueries",
    "ObjectnessNMS",
    "PointClsHead",
    "PointDetHead",
    "PointTransformerSegHead",
    "PostProcessor",
    "Queries",
    "QuerySelector",
    "SampledQueries",
    "ScenePredictions",
    "ThreeDETRHead",
    "TopScoreQueries",
    "VotingNMS",
]
