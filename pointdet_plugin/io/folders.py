"""Finds the scans in a folder, and the label file of each."""

from collections import Counter
from pathlib import Path

from .labels import read_labels
from .reading import SUFFIXES

KINDS = (".json", ".txt")
MAX_LABEL_BYTES = 1 << 20


def _holds_labels(path: Path) -> bool:
    if path.suffix.lower() != ".txt" or path.stat().st_size > MAX_LABEL_BYTES:
        return False
    try:
        read_labels(path, angles="radians")
    except ValueError:
        return False
    return True


def find_scans(folder: Path, labelled: bool = False) -> list[Path]:
    """The point clouds directly in a folder, without the .txt labels that lie beside them.

    If the scans are `labelled`, any .txt file with another scan's stem counts as its labels.
    """
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in SUFFIXES and path.is_file() and not path.name.startswith(".")
    ]
    stems = Counter(path.stem for path in files)
    beside = {path for path in files if stems[path.stem] > 1 and path.suffix.lower() == ".txt"}
    scans = [path for path in files if not (path in beside and (labelled or _holds_labels(path)))]
    if not scans:
        raise ValueError(f"{folder} holds no point cloud ({' '.join(SUFFIXES)})")
    return scans


def find_labels(scan: Path, folder: Path | None = None) -> Path | None:
    """Look in `folder`, or else beside the scan and in a `labels` folder in or beside its own."""
    home = scan.absolute().parent
    places = [folder] if folder else [scan.parent, scan.parent / "labels", home.parent / "labels"]
    for place in places:
        paths = [place / f"{stem}{suffix}" for stem in (scan.name, scan.stem) for suffix in KINDS]
        found = [path for path in paths if path.is_file() and not path.samefile(scan)]
        if len(found) > 1:
            raise ValueError(f"{scan} has two label files, {found[0]} and {found[1]}: keep one")
        if found:
            return found[0]
    return None
