"""A user's scans: yards with crates and posts, which a model learns in seconds, in any format."""

import json

import laspy
import numpy as np
import pypcd4
import pytest
import torch
from plyfile import PlyData, PlyElement

from pointdet_plugin.ops import box_iou_3d

SIZES = {"crate": (1.1, 0.7, 0.6), "post": (0.5, 0.5, 1.5)}
PLACES = np.array([(-1.2, -1.2), (1.2, -1.2), (-1.2, 1.2), (1.2, 1.2)])


def yard(seed, scale=1.0):
    """Points, byte colours, (4, 7) boxes and their names."""
    rng = np.random.default_rng(seed)
    names = list(rng.permutation(["crate", "post"] * 2))
    parts, boxes = [rng.uniform((-2.2, -2.2, 0), (2.2, 2.2, 0.01), (2600, 3))], []
    for name, place in zip(names, PLACES + rng.uniform(-0.3, 0.3, (4, 2)), strict=True):
        size, yaw = SIZES[name] * rng.uniform(0.9, 1.1, 3), rng.uniform(-np.pi, np.pi)
        skin = rng.uniform(-1, 1, (500, 3))
        skin *= 0.49 * size / np.abs(skin).max(axis=1, keepdims=True)
        turn = np.array([(np.cos(yaw), np.sin(yaw), 0), (-np.sin(yaw), np.cos(yaw), 0), (0, 0, 1)])
        boxes.append([*place, size[2] / 2, *size, yaw])
        parts.append(skin @ turn + boxes[-1][:3])
    xyz = np.concatenate(parts)
    rgb = rng.integers(60, 200, (len(xyz), 1)) + rng.integers(0, 50, (len(xyz), 3))
    return xyz * scale, rgb.astype(np.uint8), np.array(boxes) * ([scale] * 6 + [1]), names


def _records(xyz, rgb, precision):
    colors = () if rgb is None else zip(("red", "green", "blue"), rgb.T, strict=True)
    fields = dict([*zip("xyz", xyz.astype(precision).T, strict=True), *colors])
    return np.rec.fromarrays(list(fields.values()), names=list(fields))


def _write_las(path, xyz, rgb):
    header = laspy.LasHeader(point_format=2)
    header.scales, header.offsets = [1e-4] * 3, xyz.min(0)
    las = laspy.LasData(header)
    las.x, las.y, las.z = xyz.T
    las.red, las.green, las.blue = rgb.T.astype(np.uint16) * 257
    las.write(path)


def _write_e57(path, xyz, rgb):
    names = ["cartesianX", "cartesianY", "cartesianZ", "colorRed", "colorGreen", "colorBlue"]
    with pytest.importorskip("pye57").E57(str(path), mode="w") as file:
        file.write_scan_raw(dict(zip(names, [*xyz.T.copy(), *rgb.T.copy()], strict=True)))


def write_cloud(path, xyz, rgb, form="binary", precision="f8"):
    """`form` is PLY's or PCD's encoding."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".ply":
        vertices = PlyElement.describe(_records(xyz, rgb, precision), "vertex")
        PlyData([vertices], form == "ascii", ">" if form == "big" else "<").write(path)
    elif path.suffix == ".pcd":
        columns, kinds = [*xyz.T, pypcd4.PointCloud.encode_rgb(rgb)], [np.dtype(precision).type] * 3
        cloud = pypcd4.PointCloud.from_points(columns, ("x", "y", "z", "rgb"), [*kinds, np.float32])
        if form == "ascii":  # as PCL writes it
            packed = columns[3].view(np.uint32)
            cloud = pypcd4.PointCloud.from_points(
                [*xyz.T, packed], ("x", "y", "z", "rgb"), [*kinds, np.uint32]
            )
        cloud.save(path, pypcd4.Encoding(form))
    elif path.suffix in (".las", ".laz"):
        _write_las(path, xyz, rgb)
    elif path.suffix == ".e57":
        _write_e57(path, xyz, rgb)
    elif path.suffix == ".npz":
        np.savez(path, points=xyz, colors=rgb / 255)
    elif path.suffix == ".npy":
        np.save(path, np.column_stack([xyz, rgb]))
    elif path.suffix == ".bin":
        np.column_stack([xyz, rgb]).astype("f4").tofile(path)
    elif path.suffix == ".pts":
        rows = np.column_stack([xyz, rgb[:, 0], rgb])
        np.savetxt(path, rows, "%.15g", header=str(len(xyz)), comments="")
    else:
        separator, header = (",", "x,y,z,r,g,b") if path.suffix == ".csv" else (" ", "")
        np.savetxt(
            path, np.column_stack([xyz, rgb]), "%.15g", separator, header=header, comments=""
        )
    return path


def write_json_labels(path, boxes, names, degrees=True):
    objects = [
        {
            "name": name,
            "centroid": dict(zip("xyz", box[:3], strict=True)),
            "dimensions": dict(zip(("length", "width", "height"), box[3:6], strict=True)),
            "rotations": {"x": 0, "y": 0, "z": np.degrees(box[6]) % 360 if degrees else box[6]},
        }
        for box, name in zip(boxes.tolist(), names, strict=True)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"objects": objects}))
    return path


def write_text_labels(path, boxes, names):
    rows = zip(boxes.tolist(), names, strict=True)
    path.write_text("".join(f"{' '.join(map(str, box))} {name}\n" for box, name in rows), "utf-8")


def write_yards(folder, count, scale=1.0, rename=None):
    for seed in range(count):
        xyz, rgb, boxes, names = yard(seed, scale)
        write_cloud(folder / f"yard{seed}.ply", xyz, rgb)
        names = [(rename or {}).get(name, name) for name in names]
        write_json_labels(folder / "labels" / f"yard{seed}.json", boxes, names)
    return folder


def found_share(boxes, names, true_boxes, true_names, least_iou=0.4):
    """The share of the true boxes that a box of their class overlaps."""
    iou = box_iou_3d(torch.tensor(true_boxes), torch.tensor(boxes)).numpy()
    same = np.array(true_names)[:, None] == np.array(names)
    return ((iou > least_iou) & same).any(axis=1).mean()
