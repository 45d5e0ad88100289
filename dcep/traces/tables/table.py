"""A table that knows its columns' roles, and where in the file each row is."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from dcep.errors import InputError
from dcep.traces.base import ReadOptions
from dcep.traces.tables.roles import ROLES, Column, column, mapped, named

_INDEX = re.compile(r"|#|no\.?|nr\.?|index|row|unnamed: .*|__index_level_.*", re.IGNORECASE)


@dataclass(eq=False)
class Table:
    """Columns go by their index, as titles may be empty or repeat."""

    path: Path
    options: ReadOptions
    columns: list[Column]
    cells: pl.DataFrame
    lines: pl.Series  # of each row, from 1
    header_line: int = 1  # 0 in a bare table, whose titles are the columns' positions
    separator: str = ""  # none in Parquet
    warnings: list[str] = field(default_factory=list)
    used: set[int] = field(default_factory=set)  # the columns that have a role
    given: dict[str, list[int]] = field(default_factory=dict)  # by role; an empty list is no column

    def assign(self) -> None:
        """Applies the option `columns`. In a bare table, it also gives names, which need not be roles."""
        positions = {str(index + 1): [index] for index in range(len(self.columns))}
        for role, titles in mapped(self.options).items():
            if role not in ROLES and self.header_line:
                raise self.fault(f"columns: there is no role {role!r}; the roles are {', '.join(ROLES)}")
            if len(titles) > 1 and role != "value":
                raise self.fault(f"columns: {role} takes one column")
            self.given[role] = []
            for title in titles:
                if len(found := named(self.columns, title) or positions.get(title, [])) != 1:
                    raise self.fault(f"columns: {len(found)} columns are named {title!r}; {self.listing()}")
                self.given[role] += found
                self.used.update(found if role in ROLES else ())
                if len(titles) == 1 and not self.header_line:
                    self.columns[found[0]] = column(role)

    def __getitem__(self, index: int) -> pl.Series:
        return self.cells.to_series(index)

    def text(self, index: int) -> pl.Series:
        """Parquet's times are spelled as they are stored: polars panics on a date that is out of range."""
        cells = self[index]
        return (cells.to_physical() if cells.dtype.is_temporal() else cells).cast(pl.String)

    def title(self, index: int) -> str:
        return repr(self.columns[index].title[:40])

    def listing(self) -> str:
        return "the columns are " + ", ".join(map(self.title, range(len(self.columns))[:30]))

    def spare(self) -> list[int]:
        """The columns that have no role yet, less an index such as pandas and R write."""
        free = (index for index in range(len(self.columns)) if index not in self.used)
        return [i for i in free if self.columns[i].ranks or not _INDEX.fullmatch(self.columns[i].title)]

    def candidates(self, role: str) -> list[int]:
        """The likeliest first."""
        found = [index for index in self.spare() if role in self.columns[index].ranks]
        return self.given.get(role, sorted(found, key=lambda index: self.columns[index].ranks[role]))

    def take(self, role: str, among: list[int] | None = None) -> int | None:
        """Gives the role to its likeliest column. Equally likely ones must say the same."""
        among = self.candidates(role) if among is None else among
        among = [index for index in among if self[index].null_count() < self.cells.height] or among
        for rival in among[1:]:
            if self.columns[rival].ranks[role] == self.columns[among[0]].ranks[role]:
                if not self[among[0]].equals(self[rival]):
                    raise self.fault(
                        f"{role} could be the column {self.title(among[0])} or {self.title(rival)}; "
                        f"say which with the option columns, as in {{{role}: {self.title(among[0])}}}"
                    )
                self.used.add(rival)
        self.used.update(among[:1])
        return among[0] if among else None

    def lacks(self, what: str) -> InputError:
        return self.fault(
            f"no column for {what}; {self.listing()}. Give their roles with the option columns, "
            "as in {node: name, time: when, x: east, y: north}, or the kind of file with the option format"
        )

    def line(self, row: int) -> int:
        """A quoted cell may take up several."""
        above = self.cells.head(row if self.separator else 0)
        breaks = sum(cells.str.count_matches("\n").sum() for cells in above if cells.dtype == pl.String)
        return int(self.lines[row] + breaks)

    def fault(self, message: str, row: int | None = None) -> InputError:
        return InputError(
            f"{self.path}:{self.header_line or 1 if row is None else self.line(row)}: {message}"
        )

    def refuse(self, rows: pl.Series, index: int, expected: str) -> None:
        """Raises at the first of these rows, if there is any."""
        if rows.any():
            row = rows.arg_true()[0]
            found = repr(cell[:40]) if (cell := self.text(index)[row]) else "nothing"
            raise self.fault(f"column {self.title(index)}: found {found}, expected {expected}", row)

    def warn(self, rows: pl.Series, what: str) -> None:
        if count := rows.sum():
            place = f"{'line' if self.separator else 'row'} {self.line(rows.arg_true()[0])}"
            self.warnings.append(f"{count:,} {what} (the first at {place})")

    def keep(self, rows: pl.Series) -> None:
        self.cells, self.lines = self.cells.filter(rows), self.lines.filter(rows)

    def skip(self, rows: pl.Series, why: str) -> None:
        if rows.any():
            if rows.sum() == len(rows):
                raise self.fault(f"all rows {why}", 0)
            self.warn(rows, f"rows {why}, and were skipped")
            self.keep(~rows.fill_null(False))
