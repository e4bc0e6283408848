"""Fused versions of the layers, for eager work on a CPU. `rule` says when they may stand in.

Each takes the layer and its method's arguments, and gives None for a case that it does not cover.
"""
