"""The geometry of two boxes that turn about z, written once for tensors and for numba.

Everything here is elementwise and free of branches. A frame is the 8 values of `to_frames`:
tensors that broadcast, or, inside a kernel, scalars.
"""

from typing import Any

from torch import clamp, maximum, minimum

Value = Any  # a tensor, or a scalar inside a kernel
Values = Any  # a sequence of them


def safe_ratio(top: Value, bottom: Value) -> Value:
    """Divide, but by 1 in place of 0. No caller's result depends on the quotient there."""
    return top / (bottom + (abs(bottom) < 1e-18))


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


def apart_along(viewer: Values, box: Values) -> Value:
    x, y, ux, uy, vx, vy = seen_from(viewer, box)
    apart_in_x = abs(x) >= abs(ux) + abs(vx) + viewer[3]
    return apart_in_x | (abs(y) >= abs(uy) + abs(vy) + viewer[4])


def separated(a: Values, b: Values) -> Value:
    """Whether a face of either box parts the two. It makes their IoU exactly 0."""
    return (abs(a[2] - b[2]) >= a[5] + b[5]) | apart_along(a, b) | apart_along(b, a)


def clip_span(start: Value, end: Value, limit: Value) -> Values:
    """Clip a span to ±limit. Give its new ends and the fraction cut from each."""
    new_start = minimum(maximum(start, -limit), limit)
    new_end = minimum(maximum(end, -limit), limit)
    head = clamp(safe_ratio(new_start - start, end - start), 0.0, 1.0)
    tail = clamp(safe_ratio(end - new_end, end - start), 0.0, 1.0)
    return new_start, new_end, head, tail


def edge_area(x0: Value, y0: Value, x1: Value, y1: Value, viewer: Values) -> Value:
    """The integral of x dy along an edge, with both clipped to the viewer's footprint."""
    low, high, head, tail = clip_span(y0, y1, viewer[4])
    first, last, head, tail = clip_span(x0 + head * (x1 - x0), x1 - tail * (x1 - x0), viewer[3])
    mean_x = (first + last + (head - tail) * (first - last)) / 2
    return mean_x * (high - low)


def shared_volume(a: Values, b: Values) -> Value:
    """The intersection of boxes that are not `separated`.

    Pressing the outline of a into the rectangle b leaves a loop around exactly their shared area,
    which Green's theorem measures. No vertex is found or sorted, so coincident edges are not a
    special case.
    """
    x, y, ux, uy, vx, vy = seen_from(b, a)
    x0, x1, x2, x3 = x + (ux + vx), x - (ux - vx), x - (ux + vx), x + (ux - vx)
    y0, y1, y2, y3 = y + (uy + vy), y - (uy - vy), y - (uy + vy), y + (uy - vy)
    area = (
        edge_area(x0, y0, x1, y1, b)
        + edge_area(x1, y1, x2, y2, b)
        + edge_area(x2, y2, x3, y3, b)
        + edge_area(x3, y3, x0, y0, b)
    )
    return area * common_length(a[2] - b[2], a[5], b[5])


def enclosing_area(viewer: Values, box: Values) -> Value:
    x, y, ux, uy, vx, vy = seen_from(viewer, box)
    width = joint_length(x, abs(ux) + abs(vx), viewer[3])
    return width * joint_length(y, abs(uy) + abs(vy), viewer[4])


def overlap_score(a: Values, b: Values, shared: Value, generalized: bool) -> Value:
    """IoU or GIoU, given the shared volume."""
    union = 8 * (a[3] * a[4] * a[5] + b[3] * b[4] * b[5]) - shared
    iou = clamp(safe_ratio(shared, union), 0.0, 1.0)
    if not generalized:
        return iou
    area = minimum(enclosing_area(a, b), enclosing_area(b, a))
    enclosure = area * joint_length(a[2] - b[2], a[5], b[5])
    return iou - clamp(safe_ratio(enclosure - union, enclosure), 0.0, 1.0)
