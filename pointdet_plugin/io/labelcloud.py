"""labelCloud's `_classes.json`, which holds the classes and the unit of its files' angles.

labelCloud reads only `labels/_classes.json` under the folder where it starts. Without that it
takes angles for radians. It saves the file on every start, and adds "created_with".
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .boxes import read_label_text
from .files import atomic_write, errors_with_path
from .label_json import is_prediction

CLASSES_FILE = "_classes.json"
FORMATS = {"degrees": "centroid_abs", "radians": "centroid_rel"}
ANGLES = {form: unit for unit, form in FORMATS.items()}


def _read_settings(folder: Path) -> dict[str, Any]:
    path = folder / CLASSES_FILE
    with errors_with_path(path):
        return dict(json.loads(read_label_text(path))) if path.is_file() else {}


def _is_ours(settings: dict[str, Any]) -> bool:
    return settings.keys() == {"classes", "default", "type", "format"}


def _users_format(folder: Path) -> str | None:
    """What a labelCloud that works on this folder is set to, where that can be seen."""
    places = folder, folder / "labels", folder.absolute().parent / "labels", Path("labels")
    found = (settings for settings in map(_read_settings, places) if not _is_ours(settings))
    return next((settings["format"] for settings in found if settings.get("format")), None)


def declared_angles(folder: Path) -> str | None:
    """The unit that a user's settings give a folder's labels.

    Settings of ours may lie beside labels from elsewhere, so they show only where to look further.
    """
    settings = _read_settings(folder)
    form = _users_format(folder) if _is_ours(settings) else settings.get("format")
    if form and form not in ANGLES:
        raise ValueError(f"labelCloud saves {folder} as {form}: export centroid_abs instead")
    return ANGLES.get(form or "")


def _holds_users_labels(folder: Path) -> bool:
    files = (path for path in folder.glob("*.[jJ][sS][oO][nN]") if path.name != CLASSES_FILE)
    return not all(map(is_prediction, files))


def _add_classes(entries: list[Any], classes: Sequence[str], colors: Sequence[str]) -> list[Any]:
    known = {entry["name"] for entry in entries}
    first = max((entry["id"] for entry in entries), default=-1) + 1
    new = [pair for pair in zip(classes, colors, strict=True) if pair[0] not in known]
    return entries + [
        {"name": name, "id": n, "color": color} for n, (name, color) in enumerate(new, first)
    ]


def declare_predictions(
    out: Path, classes: Sequence[str], colors: Sequence[str], angles: str | None = None
) -> str:
    """Describe them to a labelCloud that starts in `out`, and give the unit to write them in.

    That is the unit of the user's labelCloud or of the folder, or else degrees. Classes are only
    added, since another model's predictions may remain. A user's own labels are never described.
    """
    form = _users_format(out) or _read_settings(out).get("format", "")
    angles = angles or ANGLES.get(form, "degrees")
    for folder in [out] if out.absolute().name == "labels" else [out, out / "labels"]:
        settings = _read_settings(folder)
        if settings and not _is_ours(settings):
            continue
        if settings.get("format") != FORMATS[angles] and _holds_users_labels(folder):
            break
        entries = _add_classes(settings.get("classes", []), classes, colors)
        settings = {"default": 0, "type": "object_detection"} | settings
        settings |= {"classes": entries, "format": FORMATS[angles]}
        with atomic_write(folder / CLASSES_FILE) as partial:
            partial.write_text(json.dumps(settings, indent="\t"))
    return angles
