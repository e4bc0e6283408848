"""Brings colours on any scale to bytes."""

import numpy as np

GREY = 128  # stands in for a missing colour
FULL_SCALES = (1, 255, 1023, 4095, 65535)
OVERSHOOT = 0.1  # of the full scale: filters and tone curves leave values a little outside it
ROWS_JUDGED = 100_000


def _full_scale(rgb: np.ndarray, brightest: float) -> int:
    sample = rgb[:: len(rgb) // ROWS_JUDGED + 1]
    if 1 < brightest < 255 and (sample % 1).any() and np.percentile(sample, 99) <= 1 + OVERSHOOT:
        return 1  # with a few highlights
    if brightest > 256 and ((sample % 256 == 0) | (sample % 257 == 0)).all():
        return 65535  # however dark it is
    return next(scale for scale in FULL_SCALES if min(brightest, 65535) <= scale * (1 + OVERSHOOT))


def as_bytes(rgb: np.ndarray, limits: tuple[float, float] | None = None) -> np.ndarray | None:
    """(N, 3) uint8, or None if all is black. Values tell the scale, unless `limits` fit them."""
    if rgb.dtype == np.int8:
        rgb = rgb.view(np.uint8)
    if rgb.dtype == np.uint8:
        return np.ascontiguousarray(rgb) if rgb.any() else None
    if np.isnan(rgb[:: len(rgb) // ROWS_JUDGED + 1]).all(axis=0).any():  # a column left empty
        return None
    rgb = np.nan_to_num(rgb.astype(np.float32), copy=False, posinf=0, neginf=0)
    darkest, brightest = rgb.min(), rgb.max()
    if darkest == brightest == 0:  # the format has room for colour, and it was left unused
        return None
    # Writers declare 16 bits and store 8, or the reverse.
    if limits and limits[0] <= darkest and limits[1] / 256 < brightest <= limits[1]:
        rgb -= limits[0]
        scale = limits[1] - limits[0]
    else:
        scale = _full_scale(rgb, brightest)
        if darkest < -OVERSHOOT * scale or brightest > 65535:
            raise ValueError(
                f"its colours run from {darkest:g} to {brightest:g}, not from 0 to at most 65535"
            )
    if scale == 65535:
        rgb //= 256  # writers multiply a byte by either 256 or 257
    elif scale != 255:
        rgb *= 255 / scale
    return rgb.round(out=rgb).clip(0, 255, out=rgb).astype(np.uint8, order="C")


def could_be_color(values: np.ndarray) -> bool:
    """Whether (N, 3) values are on one of the scales of colour, and are not normals."""
    values = values[np.isfinite(values).all(axis=1)].astype(np.float64)
    if len(values) == 0 or not 0 < values.max() <= 65535:
        return False
    if (values < 0).mean() > 0.01 or values.min() < -OVERSHOOT * values.max():
        return False
    if values.max() > 255 * (1 + OVERSHOOT):
        return bool((values % 1 == 0).all())
    return not np.allclose(np.linalg.norm(values, axis=1), 1, atol=0.01)
