"""Gathers the labels of a user's scans, under one name for each class."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..io import Frame
from ..io.folders import find_labels
from ..io.labels import LabelFile, read_label_files

NAMES_LISTED = 20


class LabelledScan(NamedTuple):
    frame: Frame
    file: LabelFile  # in that frame
    names: list[str]

    @property
    def boxes(self) -> np.ndarray:
        """In metres, with z up."""
        return self.frame.boxes_in(self.file.labels.boxes)


def _listed(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - NAMES_LISTED} more" * (len(paths) > NAMES_LISTED)
    return ", ".join(path.name for path in paths[:NAMES_LISTED]) + more


def _merge_spellings(names: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Names that differ only in case, spacing or Unicode form become the commonest of them."""
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        classes[unicodedata.normalize("NFC", " ".join(name.split()).casefold())][name] += 1
    merged: dict[str, str] = {}
    for spellings in classes.values():
        chosen = max(sorted(spellings, reverse=True), key=spellings.__getitem__)
        if len(spellings) > 1:
            chosen = unicodedata.normalize("NFC", " ".join(chosen.split()))
            notes.append(f"{' and '.join(map(repr, sorted(spellings)))} are one class, {chosen!r}.")
        merged |= dict.fromkeys(spellings, chosen)
    return merged


def gather_labels(
    scans: Sequence[Path],
    folder: Path | None,
    frame_of: Callable[[Path], Frame],
    angles: str | None,
    use_predictions: bool,
    notes: list[str],
) -> dict[Path, LabelledScan]:
    """For the scans that have any. What is left out or merged is added to `notes`."""
    files = find_labels(scans, folder, use_predictions)
    unlabelled = sorted(set(scans).difference(files.by_scan, files.without_scan))
    omissions = {
        "Left out, having no labels": unlabelled,
        "Label files with no scan": files.without_scan,
        "Unedited predictions, which count only with --use-predictions": files.predictions,
    }
    notes += [f"{what}: {_listed(paths)}" for what, paths in omissions.items() if paths]
    frames = {scan: frame_of(scan) for scan in files.by_scan}
    read = read_label_files({path: frames[scan].up for scan, path in files.by_scan.items()}, angles)
    classes = _merge_spellings((name for one in read.values() for name in one.labels.names), notes)
    if not classes:
        message = (
            f"no scan in {scans[0].parent} has a box. Each needs a .json or .txt file of the same "
            "name, beside it or in a folder called labels"
        )
        raise ValueError("\n".join([message, *notes]))
    return {
        scan: LabelledScan(frames[scan], read[path], [classes[n] for n in read[path].labels.names])
        for scan, path in files.by_scan.items()
    }
