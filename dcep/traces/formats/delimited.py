"""Rows of delimited text, with whichever separator people chose."""

import csv
import re

SEPARATORS = ",;\t| "
MAX_TITLE_LINES = 100


def split_cells(line: str, separator: str) -> list[str]:
    """Raises ValueError."""
    if '"' not in line:
        return list(map(str.strip, line.split(None if separator == " " else separator)))
    try:
        return list(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))
    except csv.Error as error:
        raise ValueError(str(error)) from None


def column_names(line: str, separator: str) -> list[str]:
    """A line read as a header, in lower case with underscores: `Time (s)` is `time_s`."""
    try:
        cells = split_cells(line.lstrip("# "), separator)
    except ValueError:
        return []
    return ["_".join(re.findall("[a-z0-9]+", cell.lower())) for cell in cells]
