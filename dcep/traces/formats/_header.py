"""Finds a table's header and first row, below whatever people put above them."""

import re
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from statistics import median_low

from dcep.traces.formats._dialect import COMMENT, Layout, parsed, separator_of
from dcep.traces.formats._roles import Column, column, mapped
from dcep.traces.formats.base import Head
from dcep.traces.text import MAX_TITLE_LINES

Rows = dict[int, list[str]]  # by line, from 0

_VALUE = re.compile(r"[-+−.,]?[0-9]|(?i:[-+]?(nan|inf))$")


def layout_of(head: Head) -> Layout:
    names = frozenset(title for titles in mapped(head.options).values() for title in titles)
    return _layout(head.path, shortened(head.text[: MAX_TITLE_LINES + 20]), names)


def shortened(lines: list[str]) -> str:
    """BonnMotion's lines may have a million numbers, and the head of a file may end within quotes."""
    lines = [line[: 2**13] if line[:1].isdecimal() else line for line in lines]
    return "\n".join(line.replace('"', "'") if line.count('"') % 2 else line for line in lines)


@lru_cache(maxsize=1)
def _layout(path: Path, text: str, names: frozenset[str]) -> Layout:
    lines = text.split("\n")
    data = [at for at, line in enumerate(lines) if line.strip(' \t,;|"') and not re.match(COMMENT, line)]
    mark = separator_of([lines[at] for at in data] or [""])
    widest = max(len(line.split() if mark == " " else line.split(mark)) for line in lines)
    uncommented = re.sub(r"(?m)^(#+|%|//) *(?=\w)", "", text)  # a header may be a comment
    cells = parsed(path, uncommented, Layout(mark, [column("")] * widest, 1)).fill_null("")
    rows = {at: row for at, each in enumerate(cells.rows()) if (row := _trimmed(each, mark))}
    if not (data := [at for at in data if at in rows]):
        return Layout(mark, [column("1")])
    usual = _values(rows[data[-2] if len(data) > 3 else data[-1]])
    faults = {at: sum(a != b for a, b in zip_longest(_values(rows[at]), usual)) for at in data}
    begun = next(at for at in data if not faults[at]) if any(usual) else len(lines)
    if (top := _header(rows, data, begun, names, mark)) is None:  # a first row with one fault is no title
        top = next(at for at in data if faults[at] < 2 or (usual[0] and _values(rows[at])[0]))
        positions = map(str, range(1, 1 + max(len(rows[at]) for at in data if at >= top)))
        return Layout(mark, [Column(each, each, "", {}) for each in positions], 0, top, data.index(top))
    titles, last, below = rows[top], top, next((at for at in data if at > top), top)
    if any(usual) and not any(_values(rows[below])):  # a row of units
        last, units = below, (unit.strip("()[]") for unit in rows[below] + [""] * len(titles))
        titles = [f"{title} ({unit})" if unit else title for title, unit in zip(titles, units, strict=False)]
    return Layout(mark, list(map(column, titles)), top + 1, last + 1, sum(at < top for at in data))


def _header(rows: Rows, data: list[int], begun: int, names: frozenset[str], separator: str) -> int | None:
    """The row with most of the names that we know. One with few must stand right where a header would."""
    widths, scores = [len(rows[at]) for at in data[len(data) // 2 :]], {}
    for at, row in (each for each in rows.items() if not _VALUE.match(each[1][0])):
        below = _values(rows[next((later for later in data if later > at), at)])
        roles = column(row[0]).ranks.keys()
        timed = not row[0] or roles & {"time", "date", "number"}
        if any(_values(row)) and not (timed and below[0]):  # only a wide table's sensors may be numbers
            continue
        known = sum(bool(column(title).ranks) + 2 * (title in names) for title in row)
        placed = at in data and at < begun and any(below) and len(row) >= median_low(widths)
        if separator == " ":  # as any sentence has, so it takes more
            known, placed = known * (len(row) in widths), placed and len(row) in widths and bool(roles)
        if known > 1 or placed:
            scores[at] = known and len(row) in widths, known, at in data, sum(map(bool, row))
    return max(scores, key=scores.__getitem__, default=None)


def _values(row: list[str]) -> list[bool]:
    return [bool(_VALUE.match(cell)) for cell in row[:50]]


def _trimmed(row: tuple[str, ...], separator: str) -> list[str]:
    """Between spaces, a unit belongs to the word before it."""
    joined = "\n".join(map(str.strip, row)).rstrip()
    return re.split(r"\n(?![(\[])" if separator == " " else "\n", joined) if joined else []
