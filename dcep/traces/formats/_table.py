"""A table that knows its columns' roles, and where in the file each row is."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from dcep.errors import InputError
from dcep.traces.formats._roles import ROLES, Column, mapped, named
from dcep.traces.formats.base import ReadOptions

# How programs write that there is no value. NaN is not among them: it may be the result of a fault.
_NOTHING = ["", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n"]
_INDEX = re.compile(r"|#|no\.?|nr\.?|index|row|unnamed: .*|__index_level_.*", re.IGNORECASE)


@dataclass
class Table:
    """Columns go by their index, as titles may be empty or repeat."""

    path: Path
    options: ReadOptions
    columns: list[Column]
    cells: pl.DataFrame  # all text, unless from Parquet
    lines: pl.Series  # of each row, from 1
    header_line: int = 1
    place: str = "line"  # what `lines` count
    warnings: list[str] = field(default_factory=list)
    used: set[int] = field(default_factory=set)  # the columns that have a role

    def __post_init__(self) -> None:
        if not self.cells.height:
            raise self.fault("no rows below the header")
        for role, titles in mapped(self.options).items():
            if role not in ROLES:
                raise self.fault(f"columns: there is no role {role!r}; the roles are {', '.join(ROLES)}")
            if len(titles) > 1 and role != "value":
                raise self.fault(f"columns: {role} takes one column")
            for title in titles:
                if len(found := named(self.columns, title)) != 1:
                    raise self.fault(f"columns: {len(found)} columns are named {title!r}; {self.listing()}")
                self.used.update(found)

    def __getitem__(self, index: int) -> pl.Series:
        return self.cells.to_series(index)

    def text(self, index: int) -> pl.Series:
        """Parquet's times are spelled as they are stored: polars panics on a date that is out of range."""
        cells = self[index]
        return (cells.to_physical() if cells.dtype.is_temporal() else cells).cast(pl.String)

    def title(self, index: int) -> str:
        return repr(self.columns[index].title[:40])

    def listing(self) -> str:
        return "the header has " + ", ".join(map(self.title, range(len(self.columns))[:30]))

    def spare(self) -> list[int]:
        """The columns that have no role yet, less an index such as pandas and R write."""
        return [
            index
            for index, each in enumerate(self.columns)
            if index not in self.used and not _INDEX.fullmatch(each.title)
        ]

    def given(self, role: str) -> list[int] | None:
        """What the option `columns` says of a role: None is nothing, and an empty list is no column."""
        titles = mapped(self.options).get(role)
        return None if titles is None else [named(self.columns, title)[0] for title in titles]

    def candidates(self, role: str) -> list[int]:
        """The likeliest first."""
        if (given := self.given(role)) is not None:
            return given
        found = [index for index in self.spare() if role in self.columns[index].ranks]
        return sorted(found, key=lambda index: self.columns[index].ranks[role])

    def take(self, role: str, among: list[int] | None = None) -> int | None:
        """Gives the role to its likeliest column. Equally likely ones must say the same."""
        among = self.candidates(role) if among is None else among
        among = [index for index in among if self[index].null_count() < self.cells.height] or among
        if not among:
            return None
        best, *others = among
        rivals = [i for i in others if self.columns[i].ranks[role] == self.columns[best].ranks[role]]
        for rival in rivals:
            if not self[best].equals(self[rival]):
                raise self.fault(
                    f"{role} could be the column {self.title(best)} or {self.title(rival)}; "
                    f"say which with the option columns, as in {{{role}: {self.title(best)}}}"
                )
        self.used.update([best, *rivals])
        return best

    def lacks(self, what: str) -> InputError:
        return self.fault(
            f"no column for {what}; {self.listing()}. Give their roles with the option columns, "
            "as in {node: name, time: when, x: east, y: north}, or the kind of file with the option format"
        )

    def fault(self, message: str, row: int | None = None) -> InputError:
        return InputError(f"{self.path}:{self.header_line if row is None else self.lines[row]}: {message}")

    def refuse(self, rows: pl.Series, index: int, expected: str) -> None:
        """Raises at the first of these rows, if there is any."""
        if rows.any():
            row = rows.arg_true()[0]
            cell = self.text(index)[row]
            found = repr(cell[:40]) if cell else "nothing"
            raise self.fault(f"column {self.title(index)}: found {found}, expected {expected}", row)

    def warn(self, rows: pl.Series, what: str) -> None:
        if count := rows.sum():
            self.warnings.append(
                f"{count:,} {what} (the first at {self.place} {self.lines[rows.arg_true()[0]]})"
            )

    def skip(self, rows: pl.Series, why: str) -> None:
        rows = rows.fill_null(False)
        if rows.all():
            raise self.fault(f"all rows {why}", 0)
        if rows.any():
            self.warn(rows, f"rows {why}, and were skipped")
            self.cells, self.lines = self.cells.filter(~rows), self.lines.filter(~rows)


def tidied(cells: pl.Series) -> pl.Series:
    """Text without its padding, and null where it says that there is no value."""
    text = cells.str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(_NOTHING).fill_null(False), None)
