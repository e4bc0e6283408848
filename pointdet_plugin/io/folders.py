"""Finds the scans in a folder, and the label file of each."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .depth import is_depth_png
from .label_json import is_prediction
from .labelcloud import CLASSES_FILE
from .labels import PARSERS, read_labels
from .meshes import MESH_SUFFIXES
from .reading import SUFFIXES

POINT_LABELS_SUFFIX = ".labels.npz"  # a segmentor's result, which is no scan
MAX_SNIFFED_BYTES = 1 << 20


class LabelFiles(NamedTuple):
    by_scan: dict[Path, Path]
    predictions: list[Path]  # unedited, and passed over
    without_scan: list[Path]


def _stem(path: Path) -> str:
    return unicodedata.normalize("NFC", path.stem)  # macOS may decompose a name's accents


def _files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in suffixes and path.is_file() and not path.name.startswith(".")
    ]


def _holds_labels(path: Path) -> bool:
    if path.suffix.lower() != ".txt" or path.stat().st_size > MAX_SNIFFED_BYTES:
        return False
    try:
        read_labels(path, angles="radians")
    except ValueError:
        return False
    return True


def find_scans(folder: Path, labelled: bool = False, depth_images: bool = False) -> list[Path]:
    """The point clouds directly in a folder, without the labels that lie beside them.

    If the scans are `labelled`, any .txt file named after another scan counts as its labels.
    A mesh is passed over where a point cloud has its name.
    """
    files = [p for p in _files(folder, SUFFIXES) if not p.name.endswith(POINT_LABELS_SUFFIX)]
    clouds = {_stem(p) for p in files if p.suffix.lower() not in (*MESH_SUFFIXES, ".txt")}
    files = [p for p in files if p.suffix.lower() not in MESH_SUFFIXES or _stem(p) not in clouds]
    if depth_images:
        files = sorted([*files, *filter(is_depth_png, _files(folder, [".png"]))])
    stems = Counter([*map(_stem, files), *(path.name for path in files)])
    beside = {path for path in files if stems[_stem(path)] > 1 and path.suffix.lower() == ".txt"}
    scans = [path for path in files if not (path in beside and (labelled or _holds_labels(path)))]
    if not scans:
        raise ValueError(
            f"{folder} holds no point cloud ({' '.join(SUFFIXES)}). Depth images need --intrinsics"
        )
    return scans


def find_labels(
    scans: Sequence[Path], folder: Path | None = None, use_predictions: bool = False
) -> LabelFiles:
    """Look in `folder`, or else beside the scans and in a `labels` folder in or beside their own.

    An unedited prediction counts only with `use_predictions`, for a scan with no other labels.
    """
    home = scans[0].parent
    usual = [home, home / "labels", home.absolute().parent / "labels"]
    places = {p.resolve(): p for p in ([folder] if folder else filter(Path.is_dir, usual))}
    clouds = {scan.resolve() for scan in scans}
    by_stem = defaultdict(list)
    for place in places.values():
        for path in _files(place, tuple(PARSERS)):
            if path.name != CLASSES_FILE and path.resolve() not in clouds:
                by_stem[_stem(path)].append(path)

    found, claimed = LabelFiles({}, [], []), set()
    for scan in scans:
        stems = unicodedata.normalize("NFC", scan.name), _stem(scan)
        paths = [path for stem in stems for path in by_stem.get(stem, ())]
        paths.sort(key=lambda path: list(places).index(path.parent.resolve()))
        claimed.update(paths)
        predictions = list(filter(is_prediction, paths))
        true = [path for path in paths if path not in predictions]
        if len(true) > 1 and true[0].parent == true[1].parent:
            raise ValueError(f"{scan} has two label files, {true[0]} and {true[1]}: keep one")
        if usable := true or (predictions if use_predictions else []):
            found.by_scan[scan] = usable[0]
        else:
            found.predictions.extend(predictions)
    for path, count in Counter(found.by_scan.values()).items():
        if count > 1:
            raise ValueError(f"{path} would label {count} scans of the same name: keep one")
    found.without_scan.extend(p for paths in by_stem.values() for p in paths if p not in claimed)
    found.without_scan.extend(s for s in scans if s not in found.by_scan and _holds_labels(s))
    return found
