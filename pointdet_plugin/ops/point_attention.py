"""Fused steps of vector attention, for inference. `layers.PointAttention` shows their use."""

from .cpu import point_attention as cpu
from .library import define_op

# (N, C) rows, a (3, C) basis, (M, K) indices into the rows, and (M, K, 3) values for the basis.
_NEIGHBOURS = "Tensor rows, Tensor basis, Tensor indices, Tensor hidden"

# (M, K, C): relu(rows[indices] + hidden @ basis - queries[:, None])
relate = define_op(
    f"relate_neighbours({_NEIGHBOURS}, Tensor queries) -> Tensor",
    cpu.relate,
    lambda rows, basis, indices, *_: rows.new_empty((*indices.shape, rows.shape[1])),
)
# (M, C): the sum over K of (rows[indices] + hidden @ basis) * weights, with (M, K, W) tiled to C
aggregate = define_op(
    f"aggregate_neighbours({_NEIGHBOURS}, Tensor weights) -> Tensor",
    cpu.aggregate,
    lambda rows, basis, indices, *_: rows.new_empty((indices.shape[0], rows.shape[1])),
)
