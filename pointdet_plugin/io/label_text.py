"""Boxes as rows of text: `x y z dx dy dz yaw class`, or the columns that a header names."""

import re
from collections.abc import Sequence

import numpy as np

from .boxes import StoredBoxes, check_box_count
from .columns import find_columns
from .table import SPREADSHEET_ERROR, Layout, is_number, split, without_comment

USUAL = ("x", "y", "z", "dx", "dy", "dz", "yaw", "class")
_UNIT = "(?:m|cm|mm|ft|in)?"
_CENTRE = "(?:c|center|centre|centroid|pos|position|loc|location)?"
_SIZE = "(?:d|s|l|size|dim|dims|dimensions?|extent|scale|len|length)"
_PATTERNS = {
    **{axis: [f"{_CENTRE}{axis}{_CENTRE}{_UNIT}"] for axis in "xyz"},
    **{
        f"d{axis}": [f"(?:{_SIZE}{axis}|{axis}{_SIZE}){_UNIT}", f"{_SIZE}?(?:{side}){_UNIT}"]
        for axis, side in zip("xyz", ("l|length", "w|width", "h|height"), strict=True)
    },
    "yaw": ["(?:yaw|heading|angle|theta|rz|rot|rotations?)z?(?:angle)?(?:deg|rad)?(?:rees|ians)?"],
    "class": ["(?:class|category|label)name", "class|category|label|cls|type", "name", "classid"],
    "id": ["id|no|index|(?:box|object|instance|track)id"],
    "score": ["score|conf|confidence"],
}
_NUMBER_LIKE = re.compile(r"(?:^|(?<=[\s,;|]))[-+]?\.?\d")  # as in 1.2m


def _header(lines: Sequence[str], layout: Layout) -> Sequence[str]:
    for names in layout.headers(lines):
        names[:1] = [name or "id" for name in names[:1]]  # pandas leaves its index unnamed
        found = find_columns(names, _PATTERNS)
        if len(found) < 3:
            continue
        missing = [role for role in USUAL if role not in found]
        # Boxes may have no yaw, but a column that we do not know could be it.
        if not missing or (missing == ["yaw"] and len(found) == len(names)):
            return names
        in_place = all(found[role] == n for n, role in enumerate(USUAL) if role in found)
        if in_place and len(names) == len(found) + len(missing) == len(USUAL):
            return [role if role in missing else names[n] for n, role in enumerate(USUAL)]
        raise ValueError(f"its header `{' '.join(names)}` does not name {', '.join(missing)}")
    return USUAL


def _parse_row(
    line: str, separator: str, width: int, columns: dict[str, int]
) -> tuple[list[float], str]:
    fields, at = split(line, separator), columns["class"]
    if separator == " " and len(fields) > width:  # a class of several words
        words = fields[at : at + len(fields) - width + 1]
        if is_number(words[0]) or is_number(words[-1]):
            raise ValueError(
                "has a number beside its class: name the columns in a header, or put a class that "
                "holds a number in quotes"
            )
        fields[at : at + len(words)] = [" ".join(words)]
    used = [columns[role] for role in USUAL if role in columns]
    needed = width if separator == " " else max(used) + 1
    if not needed <= len(fields) <= width or not all(is_number(fields[n]) for n in used[:-1]):
        raise ValueError(f"is not `{' '.join(sorted(columns, key=columns.__getitem__))}`")
    if is_number(fields[at]) and float(fields[at].replace(",", ".")) % 1:
        raise ValueError("has a fraction in place of its class")
    if SPREADSHEET_ERROR.match(fields[at]):
        raise ValueError("has a spreadsheet error in place of its class")
    if "\ufffd" in fields[at]:
        raise ValueError("is not UTF-8 text: save the file as that")
    box = [float(fields[n].replace(",", ".")) for n in used[:-1]]
    return box + [0.0] * ("yaw" not in columns), fields[at]


def parse_text_boxes(content: str) -> StoredBoxes:
    lines = content.splitlines()
    layout = Layout.of(lines)
    for number, line in enumerate(lines[: layout.first_row] if layout else lines, start=1):
        if len(_NUMBER_LIKE.findall(without_comment(line))) >= (6 if layout else 3):
            raise ValueError(f"line {number} is not `{' '.join(USUAL)}`: {line[:80]!r}")
    if layout is None:  # nothing but a header: a scan with no objects
        return StoredBoxes(np.zeros((0, 7)), [], None)
    check_box_count(sum(map(bool, lines[layout.first_row :])))
    header = _header(lines, layout)
    columns = find_columns(header, _PATTERNS)
    rows, names = [], []
    for number, line in enumerate(lines[layout.first_row :], start=layout.first_row + 1):
        fields = split(text := without_comment(line), layout.separator)
        if fields and fields != list(header):  # files that were joined repeat their header
            try:
                box, name = _parse_row(text, layout.separator, len(header), columns)
            except ValueError as error:
                raise ValueError(f"line {number} {error}: {line[:80]!r}") from error
            rows.append(box)
            names.append(name)
    yaw = header[columns["yaw"]].lower() if "yaw" in columns else ""
    angles = "degrees" if re.search("deg|°", yaw) else "radians" if "rad" in yaw else None
    return StoredBoxes(np.array(rows), names, angles)
