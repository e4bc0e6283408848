"""The search ops in plain PyTorch, for any device. Distances are taken a chunk at a time."""

from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from .keys import NONE, scenes, squared_radii, to_rows

CHUNK = 1 << 24  # distances held at once


def _squared_distances(by_axis: Tensor, centres: Tensor) -> Tensor:
    """From (3, ..., N) points to (3, ..., 1) centres, summed in the other backends' order."""
    dx, dy, dz = (axis - centre for axis, centre in zip(by_axis, centres, strict=True))
    return dx.square_().add_(dy.square_()).add_(dz.square_())


def farthest_point_sample(xyz: Tensor, offsets: list[int], counts: list[int]) -> Tensor:
    """All scenes take each turn together."""
    spans = list(scenes(offsets, list(accumulate(counts, initial=0))))
    parts = [xyz[points] for points, _ in spans]
    by_axis = pad_sequence(parts, batch_first=True).permute(2, 0, 1).contiguous()
    nearest = pad_sequence([part.new_full((len(part),), torch.inf) for part in parts], True, -1)
    picks = [xyz.new_zeros((len(parts), 1), dtype=torch.int64)]
    for _ in range(1, max(counts)):
        centres = by_axis.gather(2, picks[-1].expand(3, -1, -1))
        nearest = nearest.fmin(_squared_distances(by_axis, centres))
        picks.append(nearest.argmax(1, keepdim=True))
    by_scene = zip(torch.cat(picks, dim=1), spans, strict=True)
    return torch.cat([own[: out.stop - out.start] + rows.start for own, (rows, out) in by_scene])


def can_search(*_: object) -> bool:
    return True


def search(
    xyz: Tensor,
    offsets: list[int],
    queries: Tensor,
    query_offsets: list[int],
    k: int,
    *radii: float,
) -> Tensor:
    found = []
    for points, own_queries in scenes(offsets, query_offsets):
        by_axis = xyz[points].T.contiguous()
        rows = torch.arange(points.start, points.stop, device=xyz.device)
        for chunk in queries[own_queries].split(max(1, CHUNK // len(rows))):
            squared = _squared_distances(by_axis, chunk.T[..., None])
            if radii:
                outer, inner = squared_radii(radii)
                inside = (squared < outer) & ((squared >= inner) | (squared == 0))
                keys = torch.where(inside, rows, NONE)
            else:
                bits = squared.nan_to_num_(torch.inf, torch.inf).view(torch.int32)
                keys = bits.long() << 32 | rows
            best = keys.topk(min(k, len(rows)), largest=False).values
            best = functional.pad(best, (0, k - best.shape[1]), value=NONE)
            found.append(to_rows(best, points.start, bool(radii)))
    return torch.cat(found)
