"""Plain `nn.Module`s, free of OpenMMLab code. Features are channel-last."""

from .attention import MultiHeadAttention, causal_mask, padding_mask, radius_mask
from .box_attention import BoxDecoderLayer
from .encodings import FourierEncoding, SineEncoding
from .mlp import MLP
from .neighbourhood import Neighbourhood
from .point_attention import PointAttention, PointAttentionBlock
from .point_pooling import PointPoolingBlock
from .point_set import PointSet, SceneBounds
from .set_abstraction import SetAbstraction
from .transformer import Decoder, DecoderLayer, EncoderLayer
from .transitions import SceneContext, TransitionDown, TransitionUp

__all__ = [
    "MLP",
    "BoxDecoderLayer",
    "Decoder",
    "DecoderLayer",
    "EncoderLayer",
    "FourierEncoding",
    "MultiHeadAttention",
    "Neighbourhood",
    "PointAttention",
    "PointAttentionBlock",
    "PointPoolingBlock",
    "PointSet",
    "SceneBounds",
    "SceneContext",
    "SetAbstraction",
    "SineEncoding",
    "TransitionDown",
    "TransitionUp",
    "causal_mask",
    "padding_mask",
    "radius_mask",
]
