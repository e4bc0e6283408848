"""Depth images, as 16-bit PNG or NumPy arrays. Points are in the camera's frame, with y down."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .arrays import POINT_KEYS, is_depth_image, unpack
from .cloud import RawCloud, check_limit
from .frames import in_metres

Intrinsics = str | Sequence[float] | np.ndarray
GREY_16_BITS = b"\x10\x00"  # the bit depth and the colour type in a PNG's header


def is_depth_png(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(26)[24:] == GREY_16_BITS


def read_depth(path: Path, has_columns: bool) -> np.ndarray | None:
    """The file's depth image, or None if it holds points."""
    match path.suffix.lower():
        case ".png":
            from PIL import Image

            with Image.open(path) as image:
                check_limit(image.width * image.height)
                if not is_depth_png(path):
                    raise ValueError("it is a picture: a depth image has one channel of 16 bits")
                return np.asarray(image)
        case ".npy":
            array = np.lib.format.open_memmap(path, mode="r")
        case ".npz":
            with np.load(path) as archive:
                if len(archive.files) != 1 or archive.files[0] in POINT_KEYS:
                    return None
                array = unpack(archive, archive.files[0])
        case _:
            return None
    return array if is_depth_image(array) and not has_columns else None


def _camera(intrinsics: Intrinsics, height: int, width: int) -> np.ndarray:
    values = re.split(r"[\s,;]+", intrinsics.strip()) if isinstance(intrinsics, str) else intrinsics
    try:
        camera = np.asarray(values, np.float64)
    except ValueError:
        camera = np.zeros(0)
    camera = camera[[0, 1, 0, 1], [0, 1, 2, 2]] if camera.shape == (3, 3) else camera
    if camera.shape != (4,) or not np.isfinite(camera).all() or camera[:2].min() <= 1:
        raise ValueError(f"the intrinsics must be fx,fy,cx,cy in pixels, not {intrinsics}")
    if not (0 < camera[2] < width - 1 and 0 < camera[3] < height - 1):
        raise ValueError(
            f"the intrinsics put its centre at {camera[2]:g}, {camera[3]:g}, outside its "
            f"{width} x {height} pixels: give those of this resolution"
        )
    return camera


def from_depth(
    image: np.ndarray, intrinsics: Intrinsics | None, units: str | float | None
) -> RawCloud:
    """A row for each pixel, in metres. Whole numbers are millimetres, unless `units` says."""
    if intrinsics is None:
        raise ValueError("it is a depth image: give its camera, as in --intrinsics fx,fy,cx,cy")
    height, width = image.shape[:2]
    check_limit(height * width)
    fx, fy, cx, cy = _camera(intrinsics, height, width)
    z, is_whole = image.reshape(height, width).astype(np.float64), image.dtype.kind in "iu"
    z[~np.isfinite(z) | (z <= 0) | (is_whole & (z == 65535))] = np.nan  # no return, or out of range
    units = units or ("mm" if is_whole else None)
    z *= in_metres(units or "m")
    x, y = (np.arange(width) - cx) / fx * z, (np.arange(height)[:, None] - cy) / fy * z
    return RawCloud(np.stack([x, y, z], axis=-1).reshape(-1, 3), None, units and "m", "-y")
