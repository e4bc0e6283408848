"""What every reader gives."""

from typing import NamedTuple

import numpy as np

MAX_POINTS = 100_000_000

RawCloud = tuple[np.ndarray, np.ndarray | None]  # (N, 3) coordinates, and colours on any scale


class PointCloud(NamedTuple):
    xyz: np.ndarray  # (N, 3) float64
    rgb: np.ndarray | None  # (N, 3) uint8
    dropped_rows: np.ndarray  # the input's rows that held NaN or infinity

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
        return cls(np.ascontiguousarray(xyz), None if rgb is None else _as_bytes(rgb), dropped_rows)


def _as_bytes(rgb: np.ndarray) -> np.ndarray | None:
    """Formats do not keep to their declared ranges, so the brightest value tells the scale."""
    if rgb.dtype == np.int8:
        rgb = rgb.view(np.uint8)
    if rgb.dtype == np.uint8:
        return np.ascontiguousarray(rgb) if rgb.any() else None
    rgb = np.nan_to_num(rgb.astype(np.float32), copy=False, posinf=0, neginf=0)
    darkest, brightest = rgb.min(), rgb.max()
    if darkest < -0.01 or brightest > 65535:
        raise ValueError(
            f"its colours run from {darkest:g} to {brightest:g}, not from 0 to 1, 255 or 65535"
        )
    if brightest == 0:  # the format has room for colour, and it was left unused
        return None
    if brightest > 256:
        rgb //= 256  # writers multiply a byte by either 256 or 257
    elif brightest < 1.01:
        rgb *= 255
    return rgb.round(out=rgb).clip(0, 255, out=rgb).astype(np.uint8, order="C")


def check_limit(count: int) -> None:
    if count > MAX_POINTS:
        raise ValueError(
            f"it has {count:,} points, and the limit is {MAX_POINTS:,}: split it or thin it"
        )


def check_whole(held: int, claimed: int) -> None:
    if held != claimed:
        raise ValueError(f"its header claims {claimed:,} points, but it holds {held:,}")
