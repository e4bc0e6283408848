"""Each op in a few lines of plain PyTorch or shapely, for one scene."""

import torch
from shapely import affinity, geometry


def squared_distances(xyz, queries):
    dx, dy, dz = (queries[:, None] - xyz).unbind(-1)
    return dx * dx + dy * dy + dz * dz


def farthest_point_sample(xyz, count):
    picks, nearest = [0], torch.full((len(xyz),), torch.inf)
    while len(picks) < count:
        nearest = nearest.minimum(squared_distances(xyz, xyz[picks[-1:]])[0])
        picks.append(int(nearest.argmax()))
    return torch.tensor(picks)


def knn(xyz, queries, k):
    order = squared_distances(xyz, queries).argsort(dim=1, stable=True)
    return order[:, torch.arange(k).clamp(max=len(xyz) - 1)]


def ball_query(xyz, queries, radius, k):
    inside = squared_distances(xyz, queries) < torch.tensor(radius) ** 2
    rows = [row.nonzero().flatten().tolist() or [0] for row in inside]
    return torch.tensor([(row + row[:1] * k)[:k] for row in rows])


def points_in_boxes(xyz, boxes):
    boxes = boxes.double()
    dx, dy, dz = (xyz.double()[:, None] - boxes[:, :3]).unbind(-1)
    cos, sin = boxes[:, 6].cos(), boxes[:, 6].sin()
    local = torch.stack([cos * dx + sin * dy, cos * dy - sin * dx, dz], dim=-1)
    return (local.abs() <= boxes[:, 3:6] / 2).all(-1)


def footprint(box):
    x, y, _, dx, dy, _, yaw = box
    centred = geometry.box(-dx / 2, -dy / 2, dx / 2, dy / 2)
    return affinity.translate(affinity.rotate(centred, yaw, (0, 0), use_radians=True), x, y)


def iou_and_giou(a, b):
    a, b = a.tolist(), b.tolist()
    tops, bottoms = (a[2] + a[5] / 2, b[2] + b[5] / 2), (a[2] - a[5] / 2, b[2] - b[5] / 2)
    # Snapping keeps shapely itself right when edges coincide up to rounding.
    area = footprint(a).intersection(footprint(b), grid_size=1e-10).area
    shared = area * max(0, min(tops) - max(bottoms))
    union = a[3] * a[4] * a[5] + b[3] * b[4] * b[5] - shared
    both = geometry.GeometryCollection([footprint(a), footprint(b)])
    areas = [affinity.rotate(both, -box[6], use_radians=True).envelope.area for box in (a, b)]
    enclosure = min(areas) * (max(tops) - min(bottoms))
    return shared / union, shared / union - (enclosure - union) / enclosure


def nms(iou, scores, threshold, labels):
    kept = []
    for box in scores.argsort(descending=True, stable=True).tolist():
        if not ((iou[box, kept] > threshold) & (labels[kept] == labels[box])).any():
            kept.append(box)
    return kept
