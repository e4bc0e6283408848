"""Plain `nn.Module`s, free of OpenMMLab code. Features are channel-last."""

from .attention import MultiHeadAttention, radius_mask
from .encodings import FourierEncoding, SineEncoding
from .mlp import MLP
from .point_set import PointSet, SceneBounds
from .set_abstraction import SetAbstraction
from .transformer import Decoder, DecoderLayer, EncoderLayer

__all__ = [
    "MLP",
    "Decoder",
    "DecoderLayer",
    "EncoderLayer",
    "FourierEncoding",
    "MultiHeadAttention",
    "PointSet",
    "SceneBounds",
    "SetAbstraction",
    "SineEncoding",
    "radius_mask",
]
