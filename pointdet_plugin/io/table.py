"""How a text file of points or of boxes lays out its rows."""

import csv
import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from operator import indexOf
from pathlib import Path
from typing import NamedTuple, TextIO

SEPARATORS = ";|\t ,"  # in the order of preference
LINES_JUDGED = 20
SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z][A-Z/0]+[!?]|N/A\b)")  # as in #REF!, which is no comment
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?|\d*[.,]\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_SPACE_BEFORE_UNIT = re.compile(r" +(?=[\[(])")
_REMARK = re.compile(r'("[^"]*")|(?:^|(?<=[\s,;|]))#(?!\d).*')


def open_text(path: Path) -> TextIO:
    """As UTF-8, UTF-16 or UTF-32. Other bytes are replaced, since a title may hold any."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return path.open(encoding=encoding, errors="replace")


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def without_comment(line: str) -> str:
    if SPREADSHEET_ERROR.search(line):
        return line
    return "" if line.lstrip().startswith(("#", "//")) else _REMARK.sub(r"\1", line)


def split(line: str, separator: str) -> list[str]:
    """A space stands for any run of white space. Empty fields at the end are left out."""
    line = " ".join(line.split()) if separator == " " else line.rstrip()
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _numeric(fields: Sequence[str]) -> tuple[bool, ...]:
    return tuple(map(is_number, fields))


def _row_form(line: str) -> tuple[str, tuple[bool, ...]] | None:
    """The first separator that makes a line mostly numbers, and which of its fields those are."""
    for separator in SEPARATORS:
        if separator in line or separator == " ":
            numeric = _numeric(split(line, separator))
            if sum(numeric) >= 6 or (sum(numeric) >= 3 and 2 * sum(numeric) > len(numeric)):
                return separator, numeric
    return None


def _is_row(line: str, separator: str, usual: Sequence[bool]) -> bool:
    """Whether a line belongs to the body. A damaged row does, so that it is not skipped unseen."""
    fields = split(line, separator)
    numeric = _numeric(fields)
    matches = sum(map(min, numeric, usual))
    if len(fields) != len(usual):
        return matches >= 3 and numeric[0] == usual[0]
    has_caption = usual[0] and not numeric[0] and fields[0][:1].isalpha()
    if has_caption and separator == " " and "." not in line:  # as in `Station 1 2 3`
        return False
    return 2 * matches >= sum(usual)


def _numbers_the_columns(fields: Sequence[str], later_lines: str) -> bool:
    """pandas heads unnamed columns with 0, 1, 2."""
    named = list(filter(None, fields))
    return named == [str(n) for n in range(len(named))] and "." in later_lines


class Layout(NamedTuple):
    first_row: int  # the number of lines before it
    separator: str
    decimal: str
    numeric: tuple[bool, ...]  # for each field of a usual row

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Layout | None":
        """Judge by the last of these lines that hold three numbers. None if no line does."""
        if any("\0" in line for line in lines):
            raise ValueError("it is not text")
        texts = map(without_comment, reversed(lines))
        rows = list(islice(((form, t) for t in texts if (form := _row_form(t))), LINES_JUDGED))
        if not rows:
            return None
        (separator, usual), _ = Counter(form for form, _ in rows).most_common(1)[0]
        values = (field for _, text in rows for field in split(text, separator))
        commas = separator != "," and any("," in field and is_number(field) for field in values)
        body = (_is_row(without_comment(line), separator, usual) for line in lines)
        first = indexOf(body, True)
        fields = split(lines[first], separator)
        if _numbers_the_columns(fields, "".join(lines[first + 1 : first + 3])):
            first += 1
            usual = (bool(fields[0]) and usual[0], *usual[1:])  # an unnamed first one is an index
        return cls(first, separator, "," if commas else ".", usual)

    def headers(self, lines: Sequence[str]) -> list[list[str]]:
        """The ways to read the lines above the body as names of columns, the likeliest first."""
        return [
            split(_SPACE_BEFORE_UNIT.sub("", line.lstrip("#/% ")), separator)
            for line in reversed(lines[: self.first_row])
            for separator in dict.fromkeys((self.separator, ",", " "))
        ]
