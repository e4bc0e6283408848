"""XYZ, TXT, CSV and PTS: one point a line."""

import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from .cloud import RawCloud, check_limit, check_whole
from .columns import from_named, from_unnamed, roles
from .table import SPREADSHEET_ERROR, Layout, is_number, open_text, split, without_comment

HEAD_LINES = 1000
MAX_LINE = 10_000  # characters
_FORMATTED_NUMBER = re.compile(r"[^\w\s]?\d[\d.,'\s]*(?:[)-]|[cm]?m|ft)?")  # as in 1,200.5 or 1.2m


class _WatchedText(io.TextIOBase):
    """Hands a file to pandas, and notes what pandas would not report."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.spells_nan = False
        self.unended_line = ""  # the last, if no newline follows it

    def read(self, size: int | None = -1) -> str:
        text = self.file.read(size or -1) + self.file.readline(MAX_LINE)
        if "#" in text and (error := SPREADSHEET_ERROR.search(text)):
            raise ValueError(f"it holds the spreadsheet error {error[0]} in place of a number")
        if text:
            self.spells_nan = self.spells_nan or "n" in text or "N" in text
            self.unended_line = text[text.rfind("\n") + 1 :]
        return text


def _is_formatted_number(field: str) -> bool:
    return not is_number(field) and _FORMATTED_NUMBER.fullmatch(field) is not None


def _numbers(column: Any) -> np.ndarray:
    """pandas leaves a column as text if one value in it is not a number."""
    if column.dtype.kind in "fiu":
        return column.to_numpy()
    fields = column.fillna("nan").astype(str).str.strip().replace("", "nan")
    if wrong := next((field for field in fields if not is_number(field)), None):
        raise ValueError(f"{wrong!r} in column {column.name + 1} is not a number")
    if all(fields.str.contains(mark, regex=False).any() for mark in ".,"):
        raise ValueError(f"column {column.name + 1} has both decimal points and decimal commas")
    return fields.str.replace(",", ".", regex=False).to_numpy().astype(np.float64)


def _check_counts(header: Sequence[str], table: Any) -> Any:
    """In PTS, a line with one number heads each scan, and gives its size."""
    is_count = table.iloc[:, 1:].isna().all(axis=1)
    counts = [int(line) for line in header if line.strip().isdigit()]
    if counts:
        check_whole(int((~is_count).sum()), counts[-1] + int(table.iloc[:, 0][is_count].sum()))
    return table[~is_count] if counts and is_count.any() else table


def _read_table(path: Path, header: Sequence[str], layout: Layout) -> Any:
    import pandas as pd

    with open_text(path) as file:
        for _ in header:
            file.readline(MAX_LINE)
        text = _WatchedText(file)
        table = pd.read_csv(
            text,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal,
            header=None,
            comment="#",
            skipinitialspace=True,
        )
    width, last = len(layout.numeric), split(without_comment(text.unended_line), layout.separator)
    if 0 < len(last) < width:
        raise ValueError(f"it is cut off: its last line has {len(last)} of {width} values")
    if path.suffix.lower() == ".pts":
        table = _check_counts(header, table)
    # Between spaces a missing value leaves no gap, so the later ones would shift to the left.
    if layout.separator == " " and layout.numeric[-1] and not text.spells_nan:
        short = table.iloc[:, -1].isna().to_numpy() & table[1].notna().to_numpy()
        if short.any():
            raise ValueError(f"row {short.argmax() + 1} has fewer than {table.shape[1]} values")
    return table


def read_text(path: Path, names: Sequence[str] | None) -> RawCloud:
    with open_text(path) as file:
        head = list(islice(iter(lambda: file.readline(MAX_LINE), ""), HEAD_LINES))
        encoding = file.encoding
    layout = Layout.of(head)
    if layout is None:
        raise ValueError("it holds no points: no line near its start has three numbers")
    header, rows = head[: layout.first_row], head[layout.first_row :]
    check_limit(path.stat().st_size * len(rows) // len("".join(rows).encode(encoding)))
    width = len(layout.numeric)
    named = (found for found in layout.headers(head) if roles(found).keys() >= set("xyz"))
    names = names or next(named, None)
    if names and len(names) == width - 1:  # R writes row numbers, without a name
        names = ["_", *names]
    if names is None and path.suffix.lower() == ".pts" and width == 7:
        names = list("xyz_rgb")

    table = _read_table(path, header, layout)
    if names is None:
        # Columns of names are passed over. One that we merely cannot parse must be refused.
        first = split(rows[0], layout.separator)
        formatted = [n for n, field in enumerate(first) if _is_formatted_number(field)]
        used = sorted({*np.flatnonzero(layout.numeric).tolist(), *formatted})
        return from_unnamed([_numbers(table[n]) for n in used])
    if not width <= len(names) <= table.shape[1]:
        raise ValueError(f"it has {width} columns, but {len(names)} names for them")
    if not roles(names).keys() >= set("xyz"):
        raise ValueError(f"x, y and z are not all among the names {', '.join(names)}")
    used = list(roles(names).values())
    return from_named([names[n] for n in used], [_numbers(table[n]) for n in used])
