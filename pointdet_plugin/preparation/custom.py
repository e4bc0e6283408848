"""Prepares a user's labelled scans for training."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from ..datasets.layout import write_infos, write_scan
from ..io import Frame, PointCloud, read_points
from ..io.files import memory_errors_with_path
from ..io.folders import find_scans
from ..io.reading import may_declare_frame
from ..io.scan import Scan
from ..ops.boxes import aligned_hull
from ..scans import PreparedScan
from ..scans.density import surface_area
from ..scans.readings import stated_frame
from ..scans.tiles import bounds
from .custom_checks import ConventionCheck, check_units
from .custom_config import DataFacts, config_text, scenes_for
from .custom_labels import LabelledScan, gather_labels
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


def _pieces(scan: PreparedScan, boxes: np.ndarray, labels: np.ndarray) -> Iterator[Scan]:
    """Its tiles, each about its own origin, with the boxes that are centred in them."""
    for piece in scan.pieces(repeat=False):
        own, (bottom, top) = piece.boxes_in(boxes), piece.storey.span
        low, high = piece.points[:, :2].min(0), piece.points[:, :2].max(0)
        inside = ((own[:, :2] >= low) & (own[:, :2] <= high)).all(axis=1) | piece.claims(own)
        inside &= (boxes[:, 2] >= bottom) & (boxes[:, 2] < top)
        yield Scan(piece.points, own[inside], labels[inside])


class _ScanWriter:
    """Writes each scan's tiles, and gathers what the config, the checks and the report need."""

    def __init__(
        self, labelled: dict[Path, LabelledScan], read: Callable[[Path], PointCloud], as_is: bool
    ) -> None:
        self.labelled, self.read = labelled, read
        classes = sorted({name for one in labelled.values() for name in one.names})
        boxes = np.concatenate([one.boxes for one in labelled.values()])
        self.facts = DataFacts(classes, bool(np.abs(np.sin(2 * boxes[:, 6])).max() > 0.02))
        self.scenes = scenes_for(boxes)._replace(as_is=as_is, num_points=SPARE_POINTS * MAX_DENSITY)
        self.conventions = ConventionCheck()
        self.entries: dict[str, list] = {"train": [], "val": []}

    def write(self, folder: Path, path: Path, split: str, report: DataReport) -> None:
        (frame, file, names), facts = self.labelled[path], self.facts
        scan = PreparedScan(self.read(path), frame, self.scenes)
        file.check_lean(scan.placement.rotation[2])
        if done := str(scan.preparation):
            report.notes.append(f"{path.name}: {done}")
        boxes = scan.placement.boxes_in(file.labels.boxes)
        if not facts.oriented:  # such a model ignores the yaw, so a right angle goes into the sizes
            boxes = aligned_hull(torch.from_numpy(boxes)).numpy()
        filled = self.conventions.add(path, scan, boxes)
        report.empty_boxes += [
            f"{path.name}: box {n + 1}, {names[n]}" for n in np.where(~filled)[0]
        ]
        report.class_counts[split].update(np.array(names)[filled].tolist())
        numbers = np.array([facts.classes.index(name) for name in names], np.int64)
        facts.colored &= scan.rgb is not None
        facts.heights += [float(np.ptp(bounds(scan.xyz[one.rows])[:, 2])) for one in scan.storeys]
        pieces = list(_pieces(scan, boxes[filled], numbers[filled]))
        for number, piece in enumerate(pieces):
            name = f"{len(facts.areas):04d}_{scan_key(path)}" + f"_{number}" * (len(pieces) > 1)
            self.entries[split].append(write_scan(folder, name, piece))
            area = surface_area(piece.points[:, :3], self.scenes.voxel_size)
            facts.add(area, len(piece.points), len(piece.boxes))


def create_custom_data(
    scans: str | PathLike[str],
    out: str | PathLike[str],
    labels: str | PathLike[str] | None = None,
    units: str | float | None = None,
    up: str | None = None,
    angles: str | None = None,
    columns: str | None = None,
    val_share: float = 0.2,
    seed: int = 0,
    size: str = "small",
    use_predictions: bool = False,
    intrinsics: str | None = None,
    as_is: bool = False,
) -> DataReport:
    """Write `points/`, `infos_train.pkl`, `infos_val.pkl` and `config.py` in a new folder.

    Without `units` and `up`, each file's own are taken, or else metres and z. Scans whose boxes
    contradict them are refused.
    """
    given, scans, out, report = Frame(units or "m", up or "z"), Path(scans), Path(out), DataReport()

    def read(path: Path) -> PointCloud:
        with memory_errors_with_path(path):
            return read_points(path, columns, intrinsics, units)

    def frame_of(path: Path) -> Frame:
        return stated_frame(read(path), None, up) if may_declare_frame(path) else given

    if not 0 <= val_share < 1:
        raise ValueError(f"the validation share must be from 0 to under 1, not {val_share}")
    check_unused(out, "config.py")
    paths = find_scans(scans, labelled=True, depth_images=bool(intrinsics))
    if scans.resolve() == (out / "points").resolve():
        raise ValueError(f"{out / 'points'} holds the scans themselves: choose another folder")
    label_folder = Path(labels) if labels else None
    labelled = gather_labels(paths, label_folder, frame_of, angles, use_predictions, report.notes)
    writer, split = _ScanWriter(labelled, read, as_is), Split(val_share, seed)
    if units is None:
        check_units(labelled, writer.scenes.scale)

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
