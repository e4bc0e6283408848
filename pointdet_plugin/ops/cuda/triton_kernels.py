"""FPS and neighbour search. Points come as (3, N), so that each axis is read in one run."""

import triton
import triton.language as tl

LAST = tl.constexpr(0x7FFFFFFF)  # above any row, and above the bits of any distance


@triton.jit
def _squared_distances(by_axis, total, rows, mask, x, y, z):  # type: ignore[no-untyped-def]
    dx = tl.load(by_axis + rows, mask) - x
    dy = tl.load(by_axis + total + rows, mask) - y
    dz = tl.load(by_axis + total + total + rows, mask) - z
    squared = dx * dx + dy * dy + dz * dz
    return tl.where(squared == squared, squared, float("inf"))  # NaN must not lead out of bounds


@triton.jit
def sample(by_axis, total, offsets, pick_offsets, nearest, picks, block: tl.constexpr):  # type: ignore[no-untyped-def]
    """One program for each scene. `nearest` holds each point's distance to the picks so far."""
    scene = tl.program_id(0)
    start, stop = tl.load(offsets + scene), tl.load(offsets + scene + 1)
    turn, last_turn = tl.load(pick_offsets + scene), tl.load(pick_offsets + scene + 1)
    pick = start
    while turn < last_turn:
        tl.store(picks + turn, pick)
        x = tl.load(by_axis + pick)
        y = tl.load(by_axis + total + pick)
        z = tl.load(by_axis + total + total + pick)
        # Each lane's farthest point, as distance << 32 | LAST - row: ties go to the lowest row.
        farthest = tl.full((block,), -1, tl.int64)
        first = start
        while first < stop:
            rows = first + tl.arange(0, block)
            mask = rows < stop
            squared = _squared_distances(by_axis, total, rows, mask, x, y, z)
            squared = tl.minimum(squared, tl.load(nearest + rows, mask))
            tl.store(nearest + rows, squared, mask)
            keys = squared.to(tl.int32, bitcast=True).to(tl.int64) << 32 | (LAST - rows)
            farthest = tl.maximum(farthest, tl.where(mask, keys, -1))
            first += block
        pick = LAST - (tl.max(farthest, 0) & LAST)
        turn += 1
        tl.debug_barrier()


@triton.jit
def search(  # type: ignore[no-untyped-def]
    by_axis,
    total,
    offsets,
    queries,
    query_offsets,
    out,  # (M, k) keys, in no order
    k,
    outer,
    inner,
    is_ball: tl.constexpr,
    slots: tl.constexpr,  # k, rounded up to a power of 2
    query_block: tl.constexpr,
    block: tl.constexpr,
):
    """One program for each block of a scene's queries. It meets the points a block at a time."""
    scene = tl.program_id(1)
    first, stop = tl.load(offsets + scene), tl.load(offsets + scene + 1)
    first_query = tl.load(query_offsets + scene) + tl.program_id(0) * query_block
    query_rows = (first_query + tl.arange(0, query_block))[:, None]
    is_query = query_rows < tl.load(query_offsets + scene + 1)
    x = tl.load(queries + 3 * query_rows, is_query)
    y = tl.load(queries + 3 * query_rows + 1, is_query)
    z = tl.load(queries + 3 * query_rows + 2, is_query)

    # Empty slots differ, so that the worst key names one slot. Unused ones are never the worst.
    slot = tl.arange(0, slots)[None, :]
    none = tl.full((1, 1), LAST, tl.int64) << 32
    used = is_query & (slot < k)
    best = tl.where(used, none + slot, -1)
    worst = tl.max(best, 1)[:, None]
    # A key is at least its row, so a full ball ends the search.
    while (first < stop) & (first <= tl.max(tl.max(worst, 1), 0)):
        rows = (first + tl.arange(0, block))[None, :]
        mask = rows < stop
        squared = _squared_distances(by_axis, total, rows, mask, x, y, z)
        if is_ball:
            inside = (squared < outer) & ((squared >= inner) | (squared == 0))
            keys = tl.where(mask & inside, rows, none + LAST)
        else:
            bits = squared.to(tl.int32, bitcast=True).to(tl.int64)
            keys = tl.where(mask, bits << 32 | rows, none + LAST)
        least = tl.min(keys, 1)[:, None]
        while tl.max(tl.max((least < worst).to(tl.int32), 1), 0) > 0:
            best = tl.where((best == worst) & (least < worst), least, best)
            keys = tl.where(keys == least, none + LAST, keys)
            worst = tl.max(best, 1)[:, None]
            least = tl.min(keys, 1)[:, None]
        first += block
    tl.store(out + query_rows * k + slot, best, used)
