"""Prepares a user's labelled scans for training."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from ..datasets.layout import write_infos, write_scan
from ..datasets.scenes import TrainingScenes
from ..datasets.tiling import Surface, bounds, floor_centre, tiles
from ..io import Frame, Labels, PointCloud, read_points
from ..io.colors import GREY
from ..io.files import memory_errors_with_path
from ..io.folders import find_scans
from ..io.scan import Scan
from ..ops.boxes import aligned_hull
from .custom_checks import ConventionCheck, check_units
from .custom_config import FURNITURE, DataFacts, config_text, scenes_for
from .custom_labels import gather_labels
from .custom_split import Split, scan_key
from .data_folder import check_unused, staged_data_set
from .recipes import MAX_DENSITY

SPARE_POINTS = 3  # times what any model samples, so that each epoch sees other points


@dataclass
class DataReport:
    scans: dict[str, list[str]] = field(default_factory=dict)  # file names, by split
    class_counts: dict[str, Counter[str]] = field(default_factory=dict)  # boxes, by split
    empty_boxes: list[str] = field(default_factory=list)  # left out
    notes: list[str] = field(default_factory=list)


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


class _ScanWriter:
    """Writes each scan's tiles, and gathers what the config, the checks and the report need."""

    def __init__(self, labelled: dict[Path, Labels], frame: Frame, columns: str | None) -> None:
        self.labelled, self.frame, self.columns = labelled, frame, columns
        classes = sorted({name for one in labelled.values() for name in one.names})
        boxes = np.concatenate([one.boxes for one in labelled.values()])
        self.facts = DataFacts(classes, bool(np.abs(np.sin(2 * boxes[:, 6])).max() > 0.02))
        self.scenes = scenes_for(boxes)
        self.conventions = ConventionCheck()
        self.entries: dict[str, list] = {"train": [], "val": []}

    def write(self, folder: Path, path: Path, split: str, report: DataReport) -> None:
        cloud, (boxes, names), facts = (
            read_points(path, self.columns),
            self.labelled[path],
            self.facts,
        )
        if not facts.oriented:  # such a model ignores the yaw, so a right angle goes into the sizes
            boxes = aligned_hull(torch.from_numpy(boxes)).numpy()
        xyz = self.frame.points_in(cloud.xyz)
        origin = floor_centre(xyz)
        xyz, boxes = (xyz - origin).clip(-1e9, 1e9).astype("f4"), boxes - np.pad(origin, (0, 4))
        filled = self.conventions.add(path, xyz, boxes)
        report.empty_boxes += [
            f"{path.name}: box {n + 1}, {names[n]}" for n in np.where(~filled)[0]
        ]
        report.class_counts[split].update(np.array(names)[filled].tolist())
        numbers = np.array([facts.classes.index(name) for name in names], np.int64)
        facts.colored &= cloud.rgb is not None
        facts.heights.append(float(np.ptp(bounds(xyz)[:, 2])))
        pieces = list(_pieces(xyz, cloud, Scan(xyz, boxes[filled], numbers[filled]), self.scenes))
        for number, (piece, area) in enumerate(pieces):
            name = f"{len(facts.areas):04d}_{scan_key(path)}" + f"_{number}" * (len(pieces) > 1)
            self.entries[split].append(write_scan(folder, name, piece))
            facts.add(area, len(piece.points), len(piece.boxes))


def create_custom_data(
    scans: str | PathLike[str],
    out: str | PathLike[str],
    labels: str | PathLike[str] | None = None,
    units: str | None = None,
    up: str | None = None,
    angles: str | None = None,
    columns: str | None = None,
    val_share: float = 0.2,
    seed: int = 0,
    size: str = "small",
    use_predictions: bool = False,
) -> DataReport:
    """Write `points/`, `infos_train.pkl`, `infos_val.pkl` and `config.py` in a new folder.

    Without `units` and `up`, metres and z are assumed, and scans that contradict them are refused.
    """
    frame, scans, out, report = Frame(units or "m", up or "z"), Path(scans), Path(out), DataReport()
    if not 0 <= val_share < 1:
        raise ValueError(f"the validation share must be from 0 to under 1, not {val_share}")
    check_unused(out, "config.py")
    paths = find_scans(scans, labelled=True)
    if scans.resolve() == (out / "points").resolve():
        raise ValueError(f"{out / 'points'} holds the scans themselves: choose another folder")
    label_folder = Path(labels) if labels else None
    labelled = gather_labels(paths, label_folder, frame, angles, use_predictions, report.notes)
    writer, split = _ScanWriter(labelled, frame, columns), Split(val_share, seed)
    if units is None:
        check_units(writer.scenes.scale * FURNITURE)

    splits = split.assign(labelled, out, report.notes)
    report.scans = {name: [path.name for path in splits[name]] for name in splits}
    report.class_counts = {name: Counter() for name in splits}
    if not splits["val"]:
        report.notes.append("No scan is held out, so validation scores the training scans.")
    with staged_data_set(out, scans, "config.py") as folder:
        work = [(name, path) for name in splits for path in splits[name]]
        for name, path in tqdm(work, unit="scan", disable=None):
            with memory_errors_with_path(path):
                writer.write(folder, path, name, report)
        if up is None:
            writer.conventions.check_up()
        writer.conventions.check_boxes()
        train = writer.entries["train"]
        for name, entries in writer.entries.items():
            info_file = folder / f"infos_{name}.pkl"
            write_infos(info_file, entries or train, writer.facts.classes, pointdet_split=split.tag)
        config = config_text(writer.facts, writer.scenes, len(train), size)
        (folder / "config.py").write_text(config, "utf-8")
    return report
