"""Orders points along a Z-order curve, so that neighbours in space are neighbours in memory."""

import numpy as np

from .jit import inline, kernel

BITS = 10  # for each axis, and for each pass of the radix sort
CELLS = 1 << BITS


@inline
def _spread_bits(cell: int) -> np.uint32:
    """Move bit i to bit 3i."""
    bits = np.uint32(cell)
    bits = np.uint32(bits | bits << 16) & np.uint32(0x030000FF)
    bits = np.uint32(bits | bits << 8) & np.uint32(0x0300F00F)
    bits = np.uint32(bits | bits << 4) & np.uint32(0x030C30C3)
    return np.uint32(bits | bits << 2) & np.uint32(0x09249249)


@kernel
def morton_sort(xyz: np.ndarray, order: np.ndarray, codes: np.ndarray) -> None:
    """Sort the point indices in `order`, in place and stably, and write their `codes`.

    The grid spans just these points, so the codes are all equal only if the points are.
    """
    count = len(order)
    low_x = high_x = xyz[order[0], 0]
    low_y = high_y = xyz[order[0], 1]
    low_z = high_z = xyz[order[0], 2]
    for i in range(count):
        x, y, z = xyz[order[i], 0], xyz[order[i], 1], xyz[order[i], 2]
        low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
        high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
    # float64, because a float32 extent can overflow.
    x0, y0, z0 = np.float64(low_x), np.float64(low_y), np.float64(low_z)
    extent = max(high_x - x0, high_y - y0, high_z - z0)
    if extent == 0:
        return

    scale = (CELLS - 0.5) / extent
    entries = np.empty(count, np.int64)  # the code in the high half, the index in the low half
    for i in range(count):
        point = order[i]
        code = (
            _spread_bits(int((xyz[point, 0] - x0) * scale)) << 2
            | _spread_bits(int((xyz[point, 1] - y0) * scale)) << 1
            | _spread_bits(int((xyz[point, 2] - z0) * scale))
        )
        entries[i] = np.int64(code) << 32 | np.int64(point)

    spare = np.empty_like(entries)
    for shift in range(32, 32 + 3 * BITS, BITS):
        slots = np.zeros(CELLS + 1, np.uint32)
        for i in range(count):
            slots[(entries[i] >> shift & CELLS - 1) + 1] += 1
        for digit in range(CELLS):
            slots[digit + 1] += slots[digit]
        for i in range(count):
            digit = entries[i] >> shift & CELLS - 1
            spare[slots[digit]] = entries[i]
            slots[digit] += 1
        entries, spare = spare, entries
    for i in range(count):
        codes[i] = entries[i] >> 32
        order[i] = entries[i] & 0xFFFFFFFF
