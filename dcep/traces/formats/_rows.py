"""Bare tables: rows of numbers and labels whose meaning lies in their position."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

from dcep.errors import InputError
from dcep.traces.formats.base import MAX_MAGNITUDE, SECONDS, Head, ReadOptions, counted
from dcep.traces.formats.delimited import MAX_TITLE_LINES, split_cells
from dcep.traces.text import MAX_LINE_CHARACTERS, numbered_lines

Cells = list[str]

_NOT_PLAIN = re.compile('[,;|"#%/`\xa0\u202f]')
_COMMENT = re.compile(r'^"?(?:#(?![A-Z/0]+[/!?])|%|//|```)|\s(?:#|//)(?![A-Z]+[/!?])')  # #N/A is a cell
_COMMA_SEPARATED = re.compile(r"(?:[^\s,]++ )?(?:\s*+[^\s,]*+\s*+,){2}|[^\s,]*+,+$")  # but not "0,5 1,5"
_SPACED = re.compile(r'(?<![^\t;"])[0-9]{1,3}(?:[ \xa0\u202f][0-9]{3})++(?![^\t;".,])')  # 28 820, in a cell
_NUMBER = re.compile(r"[+\-−]?(?:[.,]?\d[\d.,]*+(?:e[+-]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE)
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
    if not _NOT_PLAIN.search(line) and not ("\t" in line and " " in line):
        return line.split()
    line = _COMMENT.split(line, maxsplit=1)[0].rstrip("; \t")
    if ";" in line or (line.count("\t") >= 2 and line.partition("\t")[0].count(" ") < 2):
        line = _SPACED.sub(lambda number: "".join(number[0].split()), line)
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
        if is_data or sum(map(is_number, row[:8])) >= 3:
            return index
    return min(len(rows), MAX_TITLE_LINES)


class Preview(NamedTuple):
    """The first rows of a file, and the line above them."""

    above: Cells
    rows: list[Cells]
    has_header: bool  # whether that line names the columns, which may then be anything; a title does not

    @staticmethod
    def of(head: Head) -> "Preview":
        return _preview(tuple(head.lines))


@lru_cache(maxsize=1)  # each format asks in turn
def _preview(lines: tuple[str, ...]) -> Preview:
    texts = [line for line in lines if _cells(line)]
    rows = list(map(_cells, texts))
    titles = _title_count(rows)
    if not 0 < titles < len(rows):
        return Preview([], rows[titles:], False)
    above = rows[titles - 1]
    named = above != texts[titles - 1].split(" ") or any(map(_COLUMN_NAME.match, above))
    return Preview(above, rows[titles:], named and len(above) == len(rows[titles]))


class Rows:
    """Iterates over the rows of data. In its `with` block, a ValueError gets the file and line."""

    def __init__(self, path: Path, options: ReadOptions, max_characters: int = MAX_LINE_CHARACTERS) -> None:
        self.path = path
        self.line = 1
        self._decimal = {None: "", "point": ".", "comma": ","}[options.decimal]
        self.unit_s = SECONDS[options.time_unit or "s"]
        self._marks: dict[str, tuple[int, str]] = {}  # the first number with each kind of decimal mark
        lines = ((number, line) for number, line in numbered_lines(path, max_characters) if line)
        head = list(islice(((number, line) for number, line in lines if _cells(line)), 2 * MAX_TITLE_LINES))
        starts = [_cells(line[:2000]) or [""] for _, line in head]
        self.titles = starts[: _title_count(starts)]
        if len(self.titles) == len(head):
            raise InputError(f"{path}:1: no rows of data")
        # Only spreadsheets write 1.234 for 1234, and they never separate cells by spaces.
        self._points_in_doubt = any(mark in head[len(self.titles)][1] for mark in ";\t")
        self._lines = chain(head[len(self.titles) :], lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            raise InputError(f"{self.path}:{self.line}: {error}") from None

    def __iter__(self) -> Iterator[Cells]:
        width, aligned = 0, False
        for number, line in self._lines:
            if cells := _cells(line):
                self.line = number
                if not width:
                    width, aligned = len(cells), "\t\t" in line
                # Tabs may repeat to align columns; in a short row, they surround an empty cell.
                yield line.split("\t") if len(cells) < width and not aligned and "\t\t" in line else cells
        self._check_decimal_marks()

    def at_least(self, width: int, expected: str) -> Iterator[Cells]:
        """Rows that may have further columns. One row that is shorter than all others has lost some."""
        widths: Counter[int] = Counter()
        lines = {}
        for cells in self:
            if len(cells) < width:
                raise unexpected(expected, cells)
            widths[len(cells)] += 1
            lines[len(cells)] = self.line
            yield cells
        if len(widths) == 2 and widths[min(widths)] == 1 and widths.total() > 3:
            self.line = lines[min(widths)]
            raise ValueError(f"{min(widths)} values, where every other row has {max(widths)}; is it cut off?")

    def warnings(self, counts: dict[str, int]) -> tuple[str, ...]:
        return counted({"lines above the data were skipped": len(self.titles), **counts})

    def number(self, cell: str, unit: float = 1) -> float:
        try:
            value = float(cell) * unit
        except ValueError:
            return self._marked_number(cell, unit)
        if "." in cell and "." not in self._marks and self._decimal != ".":
            return self._marked_number(cell, unit)
        return value if abs(value) <= MAX_MAGNITUDE else finite(cell, unit)

    def seconds(self, cell: str) -> float:
        return self.number(cell, self.unit_s)

    def _marked_number(self, cell: str, unit: float) -> float:
        text = cell.replace("−", "-")
        if not is_number(text) or not (last_mark := re.sub("[^.,]", "", text)[-1:]):
            return finite(text, unit)
        other_mark = "," if last_mark == "." else "."
        decimal = self._decimal or (last_mark if text.count(last_mark) == 1 else other_mark)
        thousands = "," if decimal == "." else "."
        if thousands in text and not _GROUPED[thousands].fullmatch(text):
            raise ValueError(f"expected a number with the decimal mark {decimal!r}, found {cell[:30]!r}")
        if not self._decimal:
            in_doubt = (decimal == "," or self._points_in_doubt) and _GROUPED[decimal].fullmatch(text)
            self._marks.setdefault(decimal + "?" * bool(in_doubt), (self.line, cell))
        return finite(text.replace(thousands, "").replace(",", "."), unit)

    def _check_decimal_marks(self) -> None:
        """1,234 has a decimal comma only beside numbers such as 1,5, and beside none with a point."""
        if self._marks and self._marks.keys() not in ({"."}, {".", ".?"}, {","}, {",", ",?"}):
            self.line, cell = max(self._marks.values())
            raise ValueError(
                f"{cell[:30]!r} may mark decimals or thousands; set the option decimal to point or comma"
            )


def finite(text: str, unit: float = 1) -> float:
    try:
        value = float(text) * unit
    except ValueError:
        raise ValueError(f"expected a number, found {text[:30]!r}") from None
    if not abs(value) <= MAX_MAGNITUDE:
        raise ValueError(f"expected a finite number of at most {MAX_MAGNITUDE:g}, found {text[:30]!r}")
    return value


def unexpected(expected: str, cells: Cells) -> ValueError:
    return ValueError(f"expected '{expected}', found {' '.join(cells[:12])[:60]!r}")
