"""How a text file writes its rows of numbers."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?|\d*[.,]\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
_DECIMAL_COMMA = re.compile(r"\d,\d")


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def split(line: str, separator: str) -> list[str]:
    """A space stands for any run of white space. Empty fields at the end are left out."""
    line = " ".join(line.split()) if separator == " " else line.rstrip()
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


class Dialect(NamedTuple):
    first_row: int  # the number of lines before it
    separator: str
    decimal: str

    @classmethod
    def of(cls, lines: Sequence[str], least_numbers: int) -> "Dialect | None":
        """Judge by the first line that holds so many numbers. Earlier ones are a header."""
        if any("\0" in line for line in lines):
            raise ValueError("it is not UTF-8 text: save it as that")
        for number, line in enumerate(lines):
            if line.lstrip().startswith(("#", "//")):
                continue
            for separator in ";|\t ,":
                fields = split(line, separator)
                numbers = sum(map(is_number, fields))
                if numbers >= least_numbers and 2 * numbers > len(fields):
                    rows = "".join(lines[number:])
                    commas = separator != "," and _DECIMAL_COMMA.search(rows)
                    return cls(number, separator, "," if commas else ".")
        return None
