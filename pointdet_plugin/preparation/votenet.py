"""Converts the ScanNet and SUN RGB-D folders that VoteNet's and 3DETR's scripts prepare."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmdet3d.datasets import ScanNetDataset, SUNRGBDDataset
from tqdm import tqdm

from ..datasets.layout import write_infos, write_scan
from ..io.arrays import unpack
from ..io.files import errors_with_path, memory_errors_with_path
from ..io.scan import Scan
from ..ops import count_points_in_boxes
from .custom import DataReport
from .data_folder import check_unused, staged_data_set

SUFFIXES = {"sunrgbd": "_pc.npz", "scannet": "_vert.npy"}
CLASSES = {
    "sunrgbd": SUNRGBDDataset.METAINFO["classes"],
    "scannet": ScanNetDataset.METAINFO["classes"],
}
LAST_VAL_FRAME = 5050  # SUN RGB-D's official split
# The stock datasets look these up. VoteNet's points are already aligned, and it keeps no images.
EXTRAS: dict[str, dict[str, Any]] = {
    "sunrgbd": {"images": {"CAM0": {"img_path": "none.jpg", "depth2img": [[np.nan] * 3] * 3}}},
    "scannet": {"axis_align_matrix": np.eye(4).tolist()},
}


def _load(path: Path, width: int | None = None) -> np.ndarray:
    with errors_with_path(path):
        array = unpack(np.load(path), "pc") if path.suffix == ".npz" else np.load(path)
        if width and array.size and array.shape[1:] != (width,):
            raise ValueError(f"its shape is {array.shape}, not (N, {width})")
        return array.reshape(-1, width) if width else array


def _sunrgbd_scan(stem: str) -> Scan:
    """A row is the centre, half sizes, a clockwise heading and the class."""
    rows = _load(Path(f"{stem}_bbox.npy"), 8)
    boxes = rows[:, :7] * (1, 1, 1, 2, 2, 2, -1)
    return Scan(_load(Path(f"{stem}_pc.npz"), 6), boxes, rows[:, 7].astype(np.int64))


def _scannet_scan(stem: str) -> Scan:
    """A row is the centre, full sizes and the NYU40 id."""
    rows, ids = _load(Path(f"{stem}_bbox.npy"), 7), ScanNetDataset.METAINFO["seg_valid_class_ids"]
    rows = rows[np.isin(rows[:, 6], ids)]
    labels = np.array([ids.index(number) for number in rows[:, 6]], np.int64)
    paths = [Path(f"{stem}_{kind}_label.npy") for kind in ("sem", "ins")]
    masks = [_load(path) if path.exists() else None for path in paths]
    return Scan(_load(Path(f"{stem}_vert.npy"), 6), rows[:, :6], labels, *masks)


def _scannet_splits(folders: Sequence[Path]) -> dict[str, str]:
    for folder in folders:
        lists = {split: folder / f"scannetv2_{split}.txt" for split in ("train", "val")}
        if all(path.exists() for path in lists.values()):
            names = {split: path.read_text("utf-8-sig").split() for split, path in lists.items()}
            return {name: split for split in names for name in names[split]}
    raise ValueError(
        f"scannetv2_train.txt and scannetv2_val.txt are not in {folders[0]}: name their folder "
        "with --splits"
    )


def _convert(kind: str, stems: dict[str, str], split_of: dict[str, str], out: Path) -> DataReport:
    entries: dict[str, list] = {"train": [], "val": []}
    report = DataReport({split: [] for split in entries}, {split: Counter() for split in entries})
    for name in tqdm(stems, unit="scan", disable=None):
        with memory_errors_with_path(Path(stems[name])):
            scan = _sunrgbd_scan(stems[name]) if kind == "sunrgbd" else _scannet_scan(stems[name])
        entries[split_of[name]].append(write_scan(out, name, scan) | EXTRAS[kind])
        names = [CLASSES[kind][label] for label in scan.labels]
        report.scans[split_of[name]].append(name)
        report.class_counts[split_of[name]].update(names)
        boxes = torch.from_numpy(np.pad(scan.boxes, ((0, 0), (0, 7 - scan.boxes.shape[1]))))
        counts = count_points_in_boxes(torch.from_numpy(scan.points[:, :3]).nan_to_num(), boxes)
        report.empty_boxes += [f"{name}: box {n + 1}, {names[n]}" for n in np.where(counts == 0)[0]]
    for split, listed in entries.items():
        write_infos(out / f"{kind}_infos_{split}.pkl", listed, CLASSES[kind])
    return report


def create_votenet_data(
    folders: Sequence[str | PathLike[str]],
    out: str | PathLike[str],
    splits: str | PathLike[str] | None = None,
) -> DataReport:
    """Write MMDetection3D's layout. `splits` is the folder of ScanNet's lists of scenes."""
    out, roots = Path(out), [Path(folder) for folder in folders]
    found = {
        kind: sorted(path for root in roots for path in root.rglob(f"*{suffix}"))
        for kind, suffix in SUFFIXES.items()
    }
    kinds = [kind for kind in found if found[kind]]
    if len(kinds) != 1:
        raise ValueError(f"{roots[0]} must hold either *_pc.npz files or *_vert.npy files")
    kind = kinds[0]
    stems: dict[str, str] = {}
    for path in found[kind]:
        name = path.name.removesuffix(SUFFIXES[kind])
        if name in stems:
            raise ValueError(f"{name} is in both {Path(stems[name]).parent} and {path.parent}")
        stems[name] = str(path.with_name(name))
    last_file = f"{kind}_infos_val.pkl"
    check_unused(out, last_file)
    if kind == "sunrgbd":
        split_of = {name: "val" if int(name) <= LAST_VAL_FRAME else "train" for name in stems}
    else:
        home = found[kind][0].absolute().parent
        usual = [home.parent / "meta_data", home / "meta_data", home]
        split_of = _scannet_splits([Path(splits)] if splits else usual)

    listed = {name: stem for name, stem in stems.items() if name in split_of}
    with staged_data_set(out, roots[0], last_file) as folder:
        report = _convert(kind, listed, split_of, folder)
    if unlisted := [name for name in stems if name not in split_of]:
        report.notes.append(f"Left out, being in neither split: {', '.join(unlisted)}")
    return report
