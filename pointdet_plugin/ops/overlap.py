"""The geometry of two boxes that turn about z, written once for tensors and for numba.

Everything here is elementwise and free of branches. A frame is the 8 values of `to_frames`:
tensors that broadcast, or, inside a kernel, scalars.
"""

from typing import Any

from torch import Tensor, broadcast_tensors, clamp, maximum, minimum, stack, where

Value = Any  # a tensor, or a scalar inside a kernel
Values = Any  # a sequence of them


def divisor(value: Value) -> Value:
    """The value, or 1 in place of 0. No caller's result depends on the quotient there."""
    return value + (abs(value) < 1e-18)


def seen_from(viewer: Values, box: Values) -> Values:
    """The footprint of `box` in the viewer's axes: its centre and two half-edge vectors."""
    dx, dy = box[0] - viewer[0], box[1] - viewer[1]
    cos = viewer[6] * box[6] + viewer[7] * box[7]
    sin = viewer[6] * box[7] - viewer[7] * box[6]
    x, y = viewer[6] * dx + viewer[7] * dy, viewer[6] * dy - viewer[7] * dx
    return x, y, box[3] * cos, box[3] * sin, -box[4] * sin, box[4] * cos


def common_length(centre: Value, half: Value, other_half: Value) -> Value:
    """The overlap of two intervals, one centred on 0. It is negative when they lie apart."""
    return minimum(centre + half, other_half) - maximum(centre - half, -other_half)


def joint_length(centre: Value, half: Value, other_half: Value) -> Value:
    return 2 * (half + other_half) - common_length(centre, half, other_half)


def extents(seen: Values) -> Values:
    """The centre and the half sizes of a footprint's hull, in the axes that it is seen in."""
    x, y, ux, uy, vx, vy = seen
    return x, y, abs(ux) + abs(vx), abs(uy) + abs(vy)


def apart_along(viewer: Values, hull: Values) -> Value:
    return (abs(hull[0]) >= hull[2] + viewer[3]) | (abs(hull[1]) >= hull[3] + viewer[4])


def clip_span(start: Value, end: Value, limit: Value) -> Values:
    """Clip a span to ±limit. Give its new ends and the fraction cut from each."""
    low, length = -limit, divisor(end - start)
    new_start, new_end = minimum(maximum(start, low), limit), minimum(maximum(end, low), limit)
    head = clamp((new_start - start) / length, 0.0, 1.0)
    tail = clamp((end - new_end) / length, 0.0, 1.0)
    return new_start, new_end, head, tail


def edge_area(x0: Value, y0: Value, x1: Value, y1: Value, viewer: Values) -> Value:
    """The integral of x dy along an edge, with both clipped to the viewer's footprint."""
    low, high, head, tail = clip_span(y0, y1, viewer[4])
    dx = x1 - x0
    first, last, head, tail = clip_span(x0 + head * dx, x1 - tail * dx, viewer[3])
    mean_x = (first + last + (head - tail) * (first - last)) / 2
    return mean_x * (high - low)


def corners(centre: Value, u: Value, v: Value) -> Values:
    """One coordinate of a footprint's corners, counter-clockwise, from its half-edge vectors."""
    diagonal, other = u + v, u - v
    return centre + diagonal, centre - other, centre - diagonal, centre + other


def outline_area(xs: Values, ys: Values, viewer: Values) -> Value:
    """The sum over the edges between four corners. Tensors take all four in the same ops."""
    x, y = stack(broadcast_tensors(*xs)), stack(broadcast_tensors(*ys))
    return edge_area(x, y, x.roll(-1, 0), y.roll(-1, 0), viewer).sum(0)


def shared_area(seen: Values, viewer: Values) -> Value:
    """The intersection of two footprints.

    Pressing the outline of one into the viewer's rectangle leaves a loop around exactly their
    shared area, which Green's theorem measures. No vertex is found or sorted, so coincident edges
    are not a special case.
    """
    x, y, ux, uy, vx, vy = seen
    return outline_area(corners(x, ux, vx), corners(y, uy, vy), viewer)


def shared_unless(apart: Value, seen: Values, viewer: Values) -> Value:
    return where(apart, 0, shared_area(seen, viewer))


def enclosing_area(viewer: Values, hull: Values) -> Value:
    return joint_length(hull[0], hull[2], viewer[3]) * joint_length(hull[1], hull[3], viewer[4])


def share_of(part: Value, whole: Value) -> Value:
    return clamp(part / divisor(whole), 0.0, 1.0)


def overlap_score(a: Values, b: Values, generalized: bool) -> Value:
    """IoU or GIoU."""
    a_seen = seen_from(b, a)
    hull_of_a, hull_of_b = extents(a_seen), extents(seen_from(a, b))
    height = common_length(a[2] - b[2], a[5], b[5])
    # Where a face of either box parts the two, their IoU is exactly 0.
    apart = (height <= 0) | apart_along(a, hull_of_b) | apart_along(b, hull_of_a)
    shared = shared_unless(apart, a_seen, b) * height
    union = 8 * (a[3] * a[4] * a[5] + b[3] * b[4] * b[5]) - shared
    if not generalized:
        return share_of(shared, union)
    area = minimum(enclosing_area(a, hull_of_b), enclosing_area(b, hull_of_a))
    enclosure = area * (2 * (a[5] + b[5]) - height)
    return share_of(shared, union) - share_of(enclosure - union, enclosure)


def aligned_score(a: Tensor, b: Tensor, generalized: bool) -> Tensor:
    """`overlap_score` of (..., 7) boxes with yaw 0, in a sixth of the ops."""
    shift, half_a, half_b = a[..., :3] - b[..., :3], a[..., 3:6].abs() / 2, b[..., 3:6].abs() / 2
    common = common_length(shift, half_a, half_b)
    shared = _volume(common.relu())
    union = 8 * (_volume(half_a) + _volume(half_b)) - shared
    if not generalized:
        return share_of(shared, union)
    enclosure = _volume(2 * (half_a + half_b) - common)
    return share_of(shared, union) - share_of(enclosure - union, enclosure)


def _volume(sizes: Tensor) -> Tensor:
    dx, dy, dz = sizes.unbind(-1)  # the gradient of `prod` would wait for a GPU, to look for zeros
    return dx * dy * dz
