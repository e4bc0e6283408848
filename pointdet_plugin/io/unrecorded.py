"""Recognises outputs by their content, for releases that kept no record of them.

The marks are those of the files that were released, and do not follow later changes of style.
"""

import json
import re
from pathlib import Path

from .label_json import predicted_scan
from .reading import SUFFIXES

PICTURE_BACKGROUND = (0x14, 0x17, 0x1C, 0xFF)
_FORMATS = "|".join(suffix[1:] for suffix in SUFFIXES)
_PREPARED_POINTS = re.compile(rf"\d{{4,}}_.+_({_FORMATS})(_\d+)?\.bin", re.IGNORECASE)


def _is_picture(path: Path) -> bool:
    """An editor that saves a picture puts its own name, or none, in place of Matplotlib's."""
    from PIL import Image

    try:
        with Image.open(path) as image:
            by_matplotlib = image.info.get("Software", "").startswith("Matplotlib")
            return by_matplotlib and image.getpixel((0, 0)) == PICTURE_BACKGROUND
    except OSError:
        return False


def _is_page(path: Path, scan: Path) -> bool:
    with path.open("rb") as file:
        return f'id="scene">{{"title": {json.dumps(scan.name)},'.encode() in file.read(1 << 13)


def is_unrecorded_output(path: Path, source: Path) -> bool:
    """A segmentor's labels never pass, since corrected ones would look the same."""
    if path.suffix == ".json":
        scan = predicted_scan(path)
        return scan is not None and scan.resolve() == source.resolve()
    if path.suffix == ".png":  # only the JSON beside it can show that it is of another scan
        scan = predicted_scan(beside) if (beside := path.with_suffix(".json")).is_file() else None
        return _is_picture(path) and (scan or source).resolve() == source.resolve()
    if path.suffix == ".html":
        return _is_page(path, source)
    return path.parent.name == "points" and _PREPARED_POINTS.fullmatch(path.name) is not None
