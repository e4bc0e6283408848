"""What every reader gives."""

from typing import NamedTuple

import numpy as np

from .colors import as_bytes

MAX_POINTS = 100_000_000

RawCloud = tuple[np.ndarray, np.ndarray | None]  # (N, 3) coordinates, and colours on any scale


class PointCloud(NamedTuple):
    xyz: np.ndarray  # (N, 3) float64
    rgb: np.ndarray | None  # (N, 3) uint8
    dropped_rows: np.ndarray  # the input's rows that held NaN or infinity, or were marked invalid

    @property
    def dropped(self) -> int:
        return len(self.dropped_rows)

    @classmethod
    def clean(cls, xyz: np.ndarray, rgb: np.ndarray | None) -> "PointCloud":
        """Drop the non-finite points, and bring the colours to bytes."""
        if len(xyz) == 0:
            raise ValueError("it holds no points")
        xyz, dropped_rows = np.asarray(xyz, np.float64), np.zeros(0, np.int64)
        if not (finite := np.isfinite(xyz)).all():
            kept = finite.all(axis=1)
            xyz, rgb = xyz[kept], None if rgb is None else rgb[kept]
            dropped_rows = np.flatnonzero(~kept)
            if len(xyz) == 0:
                raise ValueError("it holds no finite points")
        return cls(np.ascontiguousarray(xyz), None if rgb is None else as_bytes(rgb), dropped_rows)


def check_limit(count: int) -> None:
    if count > MAX_POINTS:
        raise ValueError(
            f"it has {count:,} points, and the limit is {MAX_POINTS:,}: split it or thin it"
        )


def check_whole(held: int, claimed: int) -> None:
    if held != claimed:
        raise ValueError(f"its header claims {claimed:,} points, but it holds {held:,}")
