"""What every reader of labels gives."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from .table import open_text

MAX_BOXES = 20_000  # in a scan
MAX_LABEL_BYTES = 20_000_000


class Labels(NamedTuple):
    boxes: np.ndarray  # (K, 7), in the file's frame
    names: list[str]


class StoredBoxes(NamedTuple):
    rows: np.ndarray  # centre and sizes, then a yaw, or the rotations about x, then y, then z
    names: list[str]
    angles: str | None  # "degrees" or "radians", if the file itself says


def check_box_count(count: int) -> None:
    if count > MAX_BOXES:
        raise ValueError(f"it has {count:,} boxes, and the limit is {MAX_BOXES:,}: split the scan")


def read_label_text(path: Path) -> str:
    if (size := path.stat().st_size) > MAX_LABEL_BYTES:
        raise ValueError(
            f"it has {size:,} bytes, and the limit is {MAX_LABEL_BYTES:,}: split the scan"
        )
    with open_text(path) as file:
        return file.read()
