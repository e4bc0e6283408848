"""Argument checks. Values are checked only on the host: a GPU would have to be waited for."""

import numpy as np
from torch import Tensor

MAX_SCENE_POINTS = 2**30  # the tree numbers its 2N nodes in int32


def check_rows(name: str, tensor: Tensor, columns: int, dims: tuple[int, ...] | None) -> None:
    """Require `columns` values a row, and one of `dims` dimensions if that is given."""
    if tensor.shape[-1:] != (columns,) or (dims is not None and tensor.dim() not in dims):
        forms = {1: f"({columns},)", 2: f"(N, {columns})", 3: f"(B, N, {columns})"}
        wanted = " or ".join(forms[dim] for dim in dims) if dims else f"(..., {columns})"
        raise ValueError(f"{name} must have shape {wanted}, not {tuple(tensor.shape)}")


def check_finite(**arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"{name} holds NaN or infinity")


def scene_sizes(name: str, offsets: np.ndarray, total: int) -> np.ndarray:
    sizes = np.diff(offsets)
    if offsets[0] != 0 or offsets[-1] != total or (sizes < 0).any():
        raise ValueError(f"{name} must rise from 0 to {total}, the number of rows, not {offsets}")
    return sizes


def check_scenes(xyz: Tensor, offsets: np.ndarray, wanted: np.ndarray) -> None:
    """Require at least one point in each scene that indices are `wanted` from."""
    sizes = scene_sizes("offsets", offsets, len(xyz))
    if len(sizes) != len(wanted):
        raise ValueError(f"xyz has {len(sizes)} scenes, but results are wanted for {len(wanted)}")
    empty = np.flatnonzero((sizes == 0) & (wanted > 0))
    if len(empty):
        raise ValueError(f"scene {empty[0]} of xyz has no points")
    if sizes.max(initial=0) > MAX_SCENE_POINTS:
        raise ValueError(f"a scene has {sizes.max():,} points; the limit is {MAX_SCENE_POINTS:,}")
