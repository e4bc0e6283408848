"""Whole tasks, callable from Python."""

from .conversion import convert_checkpoint

__all__ = ["convert_checkpoint"]
