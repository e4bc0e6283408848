"""XYZ, TXT, CSV and PTS: one point a line."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .cloud import RawCloud, check_limit, check_whole
from .columns import from_named, from_unnamed, roles
from .dialect import Dialect, is_number, split

HEAD_LINES = 1000
MAX_LINE = 10_000  # characters
ENCODING: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "replace"}  # titles may be in any


def _header(lines: Sequence[str], separator: str) -> list[str] | None:
    for line in reversed(lines):
        for candidate in (separator, ",", " "):
            names = split(line.lstrip("#/% "), candidate)
            if roles(names).keys() >= set("xyz"):
                return names
    return None


def _check_last_line(path: Path, separator: str, width: int) -> None:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - MAX_LINE))
        last = file.read().decode(errors="replace").replace("\r", "\n").rpartition("\n")[2]
    fields = split(last, separator)
    if fields and not last.startswith("#") and len(fields) < width:
        raise ValueError(f"it is cut off: its last line has {len(fields)} of {width} values")


def _numbers(column: Any, decimal: str) -> np.ndarray:
    """pandas leaves a column as text if one value in it is not a number."""
    if column.dtype.kind in "fiu":
        return column.to_numpy()
    fields = column.fillna("nan").astype(str).str.strip().replace("", "nan")
    if wrong := next((field for field in fields if not is_number(field)), None):
        raise ValueError(f"{wrong!r} in column {column.name + 1} is not a number")
    return fields.str.replace(decimal, ".", regex=False).to_numpy().astype(np.float64)


def _check_counts(header: Sequence[str], table: Any) -> Any:
    """In PTS, a line with one number heads each scan, and gives its size."""
    is_count = table.iloc[:, 1:].isna().all(axis=1)
    counts = [int(line) for line in header if line.strip().isdigit()]
    if counts:
        check_whole(int((~is_count).sum()), counts[-1] + int(table.iloc[:, 0][is_count].sum()))
    return table[~is_count] if counts and is_count.any() else table


def read_text(path: Path, names: Sequence[str] | None) -> RawCloud:
    import pandas as pd

    with path.open(**ENCODING) as file:
        head = list(islice(iter(lambda: file.readline(MAX_LINE), ""), HEAD_LINES))
    dialect = Dialect.of(head, least_numbers=3)
    if dialect is None:
        raise ValueError("it holds no points: no line near its start has three numbers")
    header, rows = head[: dialect.first_row], head[dialect.first_row :]
    check_limit(path.stat().st_size * len(rows) // sum(map(len, rows)))
    first = split(rows[0], dialect.separator)
    names = names or _header(header, dialect.separator)
    if names and len(names) == len(first) - 1:  # R writes row numbers, without a name
        names = ["_", *names]
    _check_last_line(path, dialect.separator, len(first))

    with path.open(**ENCODING) as file:
        for _ in header:
            file.readline()
        table = pd.read_csv(
            file,
            sep=r"\s+" if dialect.separator == " " else dialect.separator,
            decimal=dialect.decimal,
            header=None,
            comment="#",
            skipinitialspace=True,
        )
    if path.suffix.lower() == ".pts":
        table = _check_counts(header, table)
        names = names or (list("xyz_rgb") if len(first) == 7 else None)
    if names is None:
        numeric = [n for n, field in enumerate(first) if is_number(field)]
        return from_unnamed([_numbers(table[n], dialect.decimal) for n in numeric])
    if not len(first) <= len(names) <= table.shape[1]:
        raise ValueError(f"it has {len(first)} columns, but {len(names)} names for them")
    if not roles(names).keys() >= set("xyz"):
        raise ValueError(f"x, y and z are not all among the names {', '.join(names)}")
    used = list(roles(names).values())
    return from_named([names[n] for n in used], [_numbers(table[n], dialect.decimal) for n in used])
