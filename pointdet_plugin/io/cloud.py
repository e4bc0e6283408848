"""What every reader gives."""

from typing import NamedTuple

import numpy as np

from .colors import as_bytes

MAX_POINTS = 100_000_000


class RawCloud(NamedTuple):
    xyz: np.ndarray  # (N, 3)
    rgb: np.ndarray | None  # (N, 3), on any scale
    units: str | float | None = (
        None  # as the file declares them, even if they are not among `UNITS`
    )
    up: str | None = None
    surface: "RawCloud | None" = None


class PointCloud(NamedTuple):
    xyz: np.ndarray  # (N, 3) float64
    rgb: np.ndarray | None  # (N, 3) uint8
    dropped_rows: np.ndarray  # the input's rows that held NaN or infinity, or were marked invalid
    units: str | float | None = None  # if the caller or the file has said
    up: str | None = None  # if the format has a convention
    surface: "PointCloud | None" = None  # points on a PLY mesh's faces, if its vertices are sparse

    @property
    def dropped(self) -> int:
        return len(self.dropped_rows)

    @classmethod
    def clean(cls, raw: RawCloud) -> "PointCloud":
        """Drop the non-finite points, and bring the colours to bytes."""
        xyz, rgb = raw.xyz, raw.rgb
        if len(xyz) == 0:
            raise ValueError("it holds no points")
        xyz, dropped_rows = np.asarray(xyz, np.float64), np.zeros(0, np.int64)
        if not (finite := np.isfinite(xyz)).all():
            kept = finite.all(axis=1)
            xyz, rgb = xyz[kept], None if rgb is None else rgb[kept]
            dropped_rows = np.flatnonzero(~kept)
            if len(xyz) == 0:
                raise ValueError("it holds no finite points")
        rgb = None if rgb is None else as_bytes(rgb)
        surface = None if raw.surface is None else cls.clean(raw.surface)
        return cls(np.ascontiguousarray(xyz), rgb, dropped_rows, raw.units, raw.up, surface)


def check_limit(count: int) -> None:
    if count > MAX_POINTS:
        raise ValueError(
            f"it has {count:,} points, and the limit is {MAX_POINTS:,}: split it or thin it"
        )


def check_whole(held: int, claimed: int) -> None:
    if held != claimed:
        raise ValueError(f"its header claims {claimed:,} points, but it holds {held:,}")
