"""Splits scans so that more of them can be added, and none that was trained on is validated on."""

import hashlib
import os
import pickletools
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from .custom_labels import LabelledScan

_POINTS_FILE = re.compile(r"\d{4,}_(.+?)(?:_\d+)?\.bin")


def scan_key(scan: Path) -> str:
    """What a scan is called in the names of a data set's point files."""
    return scan.name.replace(".", "_")


def _strings(info_file: Path) -> list[str]:
    """Without unpickling, which would run a stranger's file."""
    try:
        return [arg for _, arg, _ in pickletools.genops(info_file.read_bytes()) if type(arg) is str]
    except (OSError, ValueError):
        return []


class Split(NamedTuple):
    val_share: float
    seed: int

    @property
    def tag(self) -> str:
        """Stored in the info files."""
        return f"split by seed {self.seed} and share {self.val_share:g}"

    def _draw(self, scan: Path) -> float:
        """From 0 to 1, by the scan's name alone. Not its suffix, so its format may change."""
        key = os.fsencode(f"{self.seed} {unicodedata.normalize('NFC', scan.stem)}")
        return int.from_bytes(hashlib.sha256(key).digest()[:6], "big") / 2**48

    def _earlier(self, folder: Path) -> dict[str, str]:
        """The splits of a data set, by `scan_key`, unless it was split with other settings."""
        splits: dict[str, str] = {}
        for split in ("val", "train"):  # with no scan held out, both list them all
            strings = _strings(folder / f"infos_{split}.pkl")
            if self.tag in strings or not any(
                text.startswith("split by seed ") for text in strings
            ):
                splits |= {
                    found[1]: split for found in map(_POINTS_FILE.fullmatch, strings) if found
                }
        return splits

    def _kept(self, scans: list[Path], out: Path, notes: list[str]) -> dict[Path, str]:
        """The splits that the data sets beside `out` gave these scans. Training wins."""
        kept: dict[Path, str] = {}
        for config in sorted(out.absolute().parent.glob("*/config.py")):
            earlier = self._earlier(config.parent)
            if shared := [scan for scan in scans if scan_key(scan) in earlier]:
                notes.append(f"{len(shared)} scans keep their split from {config.parent.name}.")
                kept |= {s: earlier[scan_key(s)] for s in shared if kept.get(s) != "train"}
        return kept

    def assign(
        self, labelled: Mapping[Path, LabelledScan], out: Path, notes: list[str]
    ) -> dict[str, list[Path]]:
        """Validation takes at least one scan, but never the last that shows a class."""
        kept = self._kept(list(labelled), out, notes) if self.val_share else {}
        left = Counter(name for labels in labelled.values() for name in set(labels.names))
        candidates = [scan for scan in labelled if self.val_share and kept.get(scan) != "train"]
        held_out: set[Path] = set()
        for scan in sorted(candidates, key=lambda scan: (scan not in kept, self._draw(scan))):
            names = set(labelled[scan].names)
            wanted = scan in kept or self._draw(scan) < self.val_share or not held_out
            if wanted and all(left[name] > 1 for name in names):
                held_out.add(scan)
                left.subtract(names)
        return {"train": [s for s in labelled if s not in held_out], "val": sorted(held_out)}
