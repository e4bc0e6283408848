"""Checkpoints: safe reading, the stored config, format versions, and official weights."""

from .reading import read_checkpoint, weights_of

__all__ = ["read_checkpoint", "weights_of"]
