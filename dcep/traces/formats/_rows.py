"""Bare tables: rows of numbers and labels whose meaning lies in their position."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

from dcep.errors import InputError
from dcep.traces.formats.base import MAX_MAGNITUDE, Head, ReadOptions
from dcep.traces.formats.delimited import MAX_TITLE_LINES, split_cells
from dcep.traces.text import MAX_LINE_CHARACTERS, numbered_lines

Cells = list[str]

_SECONDS = {None: 1, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}
_NOT_PLAIN = re.compile('[,;|"#%/]')
_COMMENT = re.compile(r'^"?(?:#(?![A-Z/0]+[/!?])|%|//)|\s(?:#|//)(?![A-Z]+[/!?])')  # #N/A is a cell
_COMMA_SEPARATED = re.compile(r"(?:[^\s,]*+\s*+,){2}|[^\s,]*+,+$")  # but not "0,5 1,5"
_NUMBER = re.compile(r"[+\-−]?(?:[.,]?[0-9][0-9.,]*+(?:e[+-]?[0-9]+)?|nan|inf(?:inity)?)", re.IGNORECASE)
_COLUMN_NAME = re.compile(
    r"(?:[a-z]|id|node|lat|lon|time|start|dur)(?![a-z])|\w*(?:_|stamp|tude)", re.IGNORECASE
)
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+(?:[{decimal}][0-9]*)?")
    for mark, decimal in (",.", ".,")
}


def is_number(cell: str) -> bool:
    """By its looks: a NaN is one, so that its file is recognised and then refused with its line."""
    return _NUMBER.fullmatch(cell) is not None


def rough_value(cell: str) -> float:
    """Good enough to recognise a format by. NaN for what is no number."""
    try:
        return float(cell.replace(",", "" if "." in cell else ".").replace("−", "-"))
    except ValueError:
        return float("nan")


def mostly(checks: Iterable[bool]) -> bool:
    """A few bad rows do not hide a format: its reader names them."""
    counts = Counter(checks)
    return counts[True] > counts[False] and counts[False] <= max(1, counts[True] // 10)


def _cells(line: str) -> Cells:
    """No cells for a comment or an empty row."""
    if not _NOT_PLAIN.search(line):
        return line.split()
    line = _COMMENT.split(line, maxsplit=1)[0].rstrip("; \t")
    separator = next((mark for mark in ";|" if mark in line), None) or (
        "," if _COMMA_SEPARATED.match(line) else " "
    )
    try:
        cells = split_cells(line.replace("\t", " "), separator)
    except ValueError:
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _title_count(rows: list[Cells]) -> int:
    """How many rows are a title or a header. A damaged first row is neither."""
    numeric = 2 * sum(all(map(is_number, row[:3])) for row in rows) >= len(rows)
    for index, row in enumerate(rows[:MAX_TITLE_LINES]):
        numbers = [is_number(cell) for cell in row[:4]]
        if numeric:
            is_data = all(numbers) or (numbers.count(False) == 1 and sum(numbers) >= 2)
        else:
            is_data = numbers[0] or numbers[2:] == [True, True]
        if is_data:
            return index
    return min(len(rows), MAX_TITLE_LINES)


class Preview(NamedTuple):
    """The first rows of a file, and the line above them, which may be a header."""

    above: Cells
    rows: list[Cells]

    @classmethod
    def of(cls, head: Head) -> Self:
        rows = list(filter(None, map(_cells, head.lines)))
        titles = _title_count(rows)
        return cls(rows[titles - 1] if titles else [], rows[titles:])

    @property
    def has_header(self) -> bool:
        """Whether the line above names the columns, which may then be anything. A title does not."""
        as_wide = any(len(row) == len(self.above) for row in self.rows[:1])
        return as_wide and any(_COLUMN_NAME.match(cell) for cell in self.above)


class Rows:
    """Iterates over the rows of data. In its `with` block, a ValueError gets the file and line."""

    def __init__(self, path: Path, options: ReadOptions, max_characters: int = MAX_LINE_CHARACTERS) -> None:
        self.path = path
        self.line = 1
        self._decimal = options.decimal
        self.unit_s = _SECONDS[options.time_unit]
        self._marks: dict[str, tuple[int, str]] = {}  # the first number with each kind of decimal mark
        lines = ((number, line) for number, line in numbered_lines(path, max_characters) if line)
        head = list(islice(((number, line) for number, line in lines if _cells(line)), 2 * MAX_TITLE_LINES))
        starts = [_cells(line[:2000]) or [""] for _, line in head]
        self.titles = starts[: _title_count(starts)]
        if len(self.titles) == len(head):
            raise InputError(f"{path}:1: no rows of data")
        self._lines = chain(head[len(self.titles) :], lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            raise InputError(f"{self.path}:{self.line}: {error}") from None

    def __iter__(self) -> Iterator[Cells]:
        width = 0
        for number, line in self._lines:
            if cells := _cells(line):
                self.line, width = number, width or len(cells)
                # Tabs may repeat to align columns; in a short row, they surround an empty cell.
                yield line.split("\t") if len(cells) < width and "\t\t" in line else cells
        self._check_decimal_marks()

    def at_least(self, width: int, expected: str) -> Iterator[Cells]:
        """Rows that may have further columns. If all have but the last, that one was cut off."""
        widths: Counter[int] = Counter()
        for cells in self:
            if len(cells) < width:
                raise unexpected(expected, cells)
            widths[len(cells)] += 1
            yield cells
        if len(cells) == width and widths[width] == 1 and widths.total() > 2:
            raise ValueError("the last row is shorter than the others, so the file seems cut off")

    def warnings(self, counts: dict[str, int]) -> tuple[str, ...]:
        return counted({"lines above the data were skipped": len(self.titles), **counts})

    def number(self, cell: str, unit: float = 1) -> float:
        try:
            if "." in cell and "." not in self._marks:
                return self._marked_number(cell, unit)
            value = float(cell) * unit
        except ValueError:
            return self._marked_number(cell, unit)
        return value if abs(value) <= MAX_MAGNITUDE else finite(cell, unit)

    def seconds(self, cell: str) -> float:
        return self.number(cell, self.unit_s)

    def _marked_number(self, cell: str, unit: float) -> float:
        text = cell.replace("−", "-")
        if self._decimal:
            thousands = "," if self._decimal == "point" else "."
            if thousands in text and not _GROUPED[thousands].fullmatch(text):
                raise ValueError(f"expected a number with a decimal {self._decimal}, found {cell[:30]!r}")
            text = text.replace(thousands, "")
        elif "," in text and is_number(text):
            grouped = _GROUPED[","].fullmatch(text) or (_GROUPED["."].fullmatch(text) and "." in text)
            self._marks.setdefault("?" if grouped else ",", (self.line, cell))
            if grouped and ("." in text or text.count(",") > 1):
                raise ValueError(_unclear(cell))
        elif "." in text:
            self._marks.setdefault(".", (self.line, cell))
        return finite(text.replace(",", ".") if is_number(text) else text, unit)

    def _check_decimal_marks(self) -> None:
        """1,234 has a decimal comma only beside numbers such as 1,5, and beside none with a point."""
        marks = self._marks
        if ("," in marks and "." in marks) or ("?" in marks and "," not in marks):
            self.line, cell = max(marks.values())
            raise ValueError(_unclear(cell))


def _unclear(cell: str) -> str:
    return f"{cell[:30]!r} may mark decimals or thousands; set the option decimal to point or comma"


def finite(text: str, unit: float = 1) -> float:
    try:
        value = float(text) * unit
    except ValueError:
        raise ValueError(f"expected a number, found {text[:30]!r}") from None
    if not abs(value) <= MAX_MAGNITUDE:
        raise ValueError(f"expected a finite number of at most {MAX_MAGNITUDE:g}, found {text[:30]!r}")
    return value


def counted(counts: dict[str, int]) -> tuple[str, ...]:
    return tuple(f"{count:,} {text}" for text, count in counts.items() if count)


def unexpected(expected: str, cells: Cells) -> ValueError:
    return ValueError(f"expected '{expected}', found {' '.join(cells[:12])[:60]!r}")
