"""The original Transformer. Importing this registers it in `mmdet3d.registry`."""

import pointdet_plugin  # noqa: F401

from .data import SentencePairs
from .metric import SentenceAccuracy
from .model import Translator

__all__ = ["SentenceAccuracy", "SentencePairs", "Translator"]
