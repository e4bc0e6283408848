"""However scans and labels are written, each target of the loss holds the points of its object."""

import json
from itertools import product

import numpy as np
import pytest
import torch
from mmdet3d.registry import DATASETS
from mmengine.config import Config
from scipy.spatial.transform import Rotation

from pointdet_plugin.io import SUFFIXES
from pointdet_plugin.io.meshes import MESH_SUFFIXES
from pointdet_plugin.ops import points_in_boxes
from pointdet_plugin.preparation.custom import create_custom_data
from pointdet_plugin.structures import box_tensor

from ..scans import PLACES, write_cloud, write_text_labels

METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
CLOUD_SUFFIXES = [suffix for suffix in SUFFIXES if suffix not in MESH_SUFFIXES]
UP = ["z", "y", "x", "-z", "-y", "-x"]
LABELS = list(product(["json", "txt"], ["degrees", "radians"]))
# Each kind of label meets both kinds of yaw twice, as the units and the axes go round.
CASES = [(list(METRES)[n % 5], UP[n % 6], *LABELS[n // 2 % 4], n % 4 in (0, 3)) for n in range(16)]
SHADES = np.array([10, 60, 110, 200, 250])  # tell the objects' points apart; the last is the floor


def random_scan(rng, up, yaws):
    """In metres and in the file's axes, without the plugin's own frames."""
    axis, sign = "xyz".index(up[-1]), -1 if "-" in up else 1
    level = [n for n in range(3) if n != axis]
    sizes, centres = np.zeros((2, 4, 3))
    sizes[:, level] = rng.permuted(rng.uniform((0.4, 1.5), (0.6, 2), (4, 2)), axis=1)
    sizes[:, axis] = rng.uniform(0.5, 1, 4)
    centres[:, level], centres[:, axis] = 1.2 * PLACES, sign * (sizes[:, axis] / 2 + 0.05)
    rotations = np.outer(yaws, sign * np.eye(3)[axis])
    parts = [
        centre + Rotation.from_rotvec(rotation).apply(rng.uniform(-0.48, 0.48, (120, 3)) * size)
        for centre, size, rotation in zip(centres, sizes, rotations, strict=True)
    ]
    floor = rng.uniform(-3, 3, (120, 3)) * (np.arange(3) != axis)
    origin = rng.uniform(-20, 20, 3)
    return np.concatenate([*parts, floor]) + origin, centres + origin, sizes, rotations


def write_scan(path, rng, units, up, form, angles, yaws):
    xyz, centres, sizes, rotations = random_scan(rng, up, yaws)
    write_cloud(path, xyz / METRES[units], np.repeat(SHADES, 360).reshape(-1, 3).astype("u1"))
    boxes, angle = (
        np.hstack([centres, sizes]) / METRES[units],
        180 / np.pi if angles == "degrees" else 1,
    )
    labels = path.parent / "labels" / f"{path.stem}.{form}"
    labels.parent.mkdir(exist_ok=True)
    if form == "txt":
        write_text_labels(labels, np.column_stack([boxes, yaws * angle]), "abcd")
        return
    objects = [
        {
            "name": name,
            "centroid": dict(zip("xyz", box[:3], strict=True)),
            "dimensions": dict(zip(("length", "width", "height"), box[3:], strict=True)),
            "rotations": dict(zip("xyz", rotation * angle, strict=True)),
        }
        for name, box, rotation in zip("abcd", boxes, rotations, strict=True)
    ]
    labels.write_text(json.dumps({"objects": objects}))


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case)))
def test_each_target_holds_its_objects_points(tmp_path, case):
    *convention, right_angles = case
    rng = np.random.default_rng(number := CASES.index(case))
    for n, suffix in enumerate(np.roll(CLOUD_SUFFIXES, -3 * number)[:3]):
        yaws = rng.permutation(4) * np.pi / 2 - np.pi / 2
        yaws[:2] += 0 if right_angles else rng.uniform(-1.5, 1.5, 2)
        write_scan(tmp_path / "scans" / f"{n}{suffix}", rng, *convention, yaws)
    units, up, _, angles = convention
    create_custom_data(tmp_path / "scans", tmp_path / "set", None, units, up, angles, val_share=0)

    settings = Config.fromfile(tmp_path / "set" / "config.py").train_dataloader.dataset.dataset
    settings.pipeline = [step for step in settings.pipeline if "Drop" not in step.type]
    dataset = DATASETS.build(settings)
    assert (len(dataset), settings.oriented) == (3, not right_angles)
    for sample in (dataset[n % 3] for n in range(9)):
        points, truth = sample["inputs"]["points"], sample["data_samples"].gt_instances_3d
        shades = (points[:, -1] * 256 + 128).round()
        own = shades[:, None] == torch.tensor(SHADES)[truth.labels_3d]
        boxes = box_tensor(truth.bboxes_3d)
        assert own.any(0).tolist() == [True] * 4
        assert torch.equal(points_in_boxes(points[:, :3], boxes), own)
        if right_angles:  # such a model's loss has no yaw
            assert not boxes[:, 6].sin().round(decimals=4).any()
