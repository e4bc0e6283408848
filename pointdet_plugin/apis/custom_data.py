"""Prepares a user's labelled scans for training."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from ..datasets.layout import Scan, write_infos, write_scan
from ..datasets.scenes import GREY, TrainingScenes
from ..datasets.tiling import Surface, bounds, floor_centre, tiles
from ..files import written_whole
from ..io import Frame, Labels, PointCloud, read_labels, read_points
from ..io.folders import find_labels, find_scans
from ..io.labels import angle_unit
from ..ops import count_points_in_boxes
from .custom_config import MAX_DENSITY, DataFacts, config_text, scenes_for

SPARE_POINTS = 3  # times what any model samples, so that each epoch sees other points


@dataclass
class DataReport:
    scans: dict[str, list[str]] = field(default_factory=dict)  # file names, by split
    class_counts: dict[str, Counter[str]] = field(default_factory=dict)  # boxes, by split
    empty_boxes: list[str] = field(default_factory=list)  # left out
    notes: list[str] = field(default_factory=list)


def _read_all_labels(
    scans: Sequence[Path], folder: Path | None, frame: Frame, angles: str | None
) -> dict[Path, Labels]:
    """In our frame, for the scans that have any."""
    files = {scan: path for scan in scans if (path := find_labels(scan, folder))}
    for path, count in Counter(files.values()).items():
        if count > 1:
            raise ValueError(f"{path} would label {count} scans of the same name: keep one")
    as_json = [path for path in files.values() if path.suffix == ".json"]
    json_angles = angles or (angle_unit(as_json) if as_json else None)
    labelled = {}
    for scan, path in files.items():
        boxes, names = read_labels(path, frame.up, json_angles if path in as_json else angles)
        labelled[scan] = Labels(frame.boxes_in(boxes), names)
    if not any(labels.names for labels in labelled.values()):
        raise ValueError(
            f"no scan in {scans[0].parent} has a box. Each needs a .json or .txt file of the same "
            "name, beside it or in a folder called labels"
        )
    return labelled


def _split(labelled: dict[Path, Labels], val_share: float, seed: int) -> dict[str, list[Path]]:
    """Validation never takes the last scan that shows a class."""
    paths = list(labelled)
    wanted = max(1, round(val_share * len(paths))) if val_share else 0
    left = Counter(name for labels in labelled.values() for name in set(labels.names))
    held_out: list[Path] = []
    for number in np.random.RandomState(seed).permutation(len(paths)):
        names = set(labelled[paths[number]].names)
        if len(held_out) < wanted and all(left[name] > 1 for name in names):
            held_out.append(paths[number])
            left.subtract(names)
    return {"train": [path for path in paths if path not in held_out], "val": sorted(held_out)}


def _pieces(
    xyz: np.ndarray, cloud: PointCloud, scan: Scan, scenes: TrainingScenes
) -> Iterator[tuple[Scan, float]]:
    """The tiles of a scan, each about its own origin, and the area of its surface."""
    surface = Surface.of(xyz, scenes.voxel_size)
    rows = surface.order[: math.ceil(SPARE_POINTS * MAX_DENSITY * surface.area / scenes.area)]
    rgb = np.full((len(rows), 3), GREY) if cloud.rgb is None else cloud.rgb[rows]
    points = np.column_stack([xyz[rows], rgb]).astype(np.float32)
    for tile in tiles(points[:, :3], scenes.tile_size, scenes.overlap, min_points=32):
        piece, boxes = points[tile.rows], scan.boxes.copy()
        low, high = piece[:, :2].min(0), piece[:, :2].max(0)
        inside = ((boxes[:, :2] >= low) & (boxes[:, :2] <= high)).all(axis=1) | tile.claims(boxes)
        shift = floor_centre(piece[:, :3])
        piece[:, :3] -= shift
        boxes[:, :3] -= shift
        area = Surface.of(piece[:, :3], scenes.voxel_size).area
        yield Scan(piece, boxes[inside], scan.labels[inside]), area


def create_custom_data(
    scans: str | PathLike[str],
    out: str | PathLike[str],
    labels: str | PathLike[str] | None = None,
    units: str = "m",
    up: str = "z",
    angles: str | None = None,
    columns: str | None = None,
    val_share: float = 0.2,
    seed: int = 0,
    size: str = "small",
) -> DataReport:
    """Write `points/`, `infos_train.pkl`, `infos_val.pkl` and `config.py` in a new folder."""
    frame, out, report = Frame(units, up), Path(out), DataReport()
    if not 0 <= val_share < 1:
        raise ValueError(f"the validation share must be from 0 to under 1, not {val_share}")
    if (out / "config.py").exists():
        raise ValueError(f"{out} already holds a data set: remove it, or choose another folder")
    paths = find_scans(Path(scans), labelled=True)
    if paths[0].parent.resolve() == (out / "points").resolve():
        raise ValueError(f"{out / 'points'} holds the scans themselves: choose another folder")
    labelled = _read_all_labels(paths, Path(labels) if labels else None, frame, angles)
    if unlabelled := [path.name for path in paths if path not in labelled]:
        report.notes.append(f"Left out for want of a label file: {', '.join(unlabelled)}")

    classes = sorted({name for one in labelled.values() for name in one.names})
    boxes = np.concatenate([one.boxes for one in labelled.values()])
    facts = DataFacts(classes, oriented=bool(np.abs(np.sin(2 * boxes[:, 6])).max() > 0.02))
    scenes = scenes_for(boxes)
    entries: dict[str, list] = {"train": [], "val": []}
    splits = _split(labelled, val_share, seed)
    report.scans = {split: [path.name for path in splits[split]] for split in splits}
    report.class_counts = {split: Counter() for split in splits}
    work = [(split, path) for split in splits for path in splits[split]]
    for split, path in tqdm(work, unit="scan", disable=None):
        cloud, (boxes, names) = read_points(path, columns), labelled[path]
        xyz = frame.points_in(cloud.xyz)
        origin = floor_centre(xyz)
        xyz, boxes = (xyz - origin).clip(-1e9, 1e9).astype("f4"), boxes - np.pad(origin, (0, 4))
        filled = count_points_in_boxes(torch.from_numpy(xyz), torch.from_numpy(boxes)).numpy() > 0
        report.empty_boxes += [
            f"{path.name}: box {n + 1}, {names[n]}" for n in np.where(~filled)[0]
        ]
        report.class_counts[split].update(np.array(names)[filled].tolist())
        numbers = np.array([classes.index(name) for name in names], np.int64)
        facts.colored &= cloud.rgb is not None
        facts.heights.append(float(np.ptp(bounds(xyz)[:, 2])))
        pieces = list(_pieces(xyz, cloud, Scan(xyz, boxes[filled], numbers[filled]), scenes))
        for number, (piece, area) in enumerate(pieces):
            name = path.name.replace(".", "_") + f"_{number}" * (len(pieces) > 1)
            entries[split].append(write_scan(out, f"{len(facts.areas):04d}_{name}", piece))
            facts.add(area, len(piece.points), len(piece.boxes))

    kept = sum(report.class_counts.values(), Counter()).total()
    if len(report.empty_boxes) > kept:
        raise ValueError(
            f"{len(report.empty_boxes)} of {len(report.empty_boxes) + kept} boxes hold no points, "
            f"as in {report.empty_boxes[0]}. A box is its centre and its full sizes, in the scan's "
            "own frame and units"
        )
    if not entries["val"]:
        report.notes.append("No scan is held out, so validation scores the training scans.")
    write_infos(out / "infos_train.pkl", entries["train"], classes)
    write_infos(out / "infos_val.pkl", entries["val"] or entries["train"], classes)
    with written_whole(out / "config.py") as partial:
        partial.write_text(config_text(facts, scenes, len(entries["train"]), size), "utf-8")
    return report
