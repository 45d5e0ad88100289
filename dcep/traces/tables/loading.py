"""Loads delimited text or Parquet as a `Table`."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from dcep.errors import InputError
from dcep.traces.base import HEAD_LINES, Head, ReadOptions, counted
from dcep.traces.tables.evidence import find_times, lacks_a_fix
from dcep.traces.tables.layout import COMMENT, Layout, layout_of, parsed, scan, shortened, tidy
from dcep.traces.tables.roles import VAGUE_TIME, by_position, column
from dcep.traces.tables.table import Table
from dcep.traces.tables.times import iso_times
from dcep.traces.text import check_size, read_text

_TOTAL = r"(?i)\s*((grand )?totals?|sum|average|mean):?\s*"


def load(path: Path, options: ReadOptions, ragged: bool = False, empty: bool = False) -> Table:
    head = Head.of(path, options)
    table = _parquet(head) if head.is_parquet else _delimited(head, ragged)
    if not table.cells.height and not empty:
        raise table.fault("no rows of data")
    table.assign()
    return find_times(table)


def load_bare(path: Path, options: ReadOptions, width: int, expected: str, ragged: bool = False) -> Table:
    """Of a format whose columns go by their position."""
    table = load(path, options.model_copy(update={"columns": None}), ragged)
    if len(table.columns) - ragged < width:
        raise table.fault(f"expected '{expected}'", 0)
    return table


def bare_preview(head: Head, width: int) -> Table | None:
    """The first rows, if they have this many columns and nothing names them."""
    table = preview(head)
    is_bare = not table.header_line and not by_position(head.options) and len(table.columns) >= width
    return table if is_bare and table.cells.height else None


@lru_cache(maxsize=1)  # each format asks in turn
def preview(head: Head) -> Table:
    """The first rows. Markup and scripts have none."""
    if head.is_parquet:
        return find_times(_parquet(head, HEAD_LINES))
    if next((line for line in head.lines if line[0] != "#"), "").startswith(("<", "$", "{", "set ")):
        return Table(head.path, head.options, [], pl.DataFrame(), pl.Series(), 0)
    layout = layout_of(head)
    layout = layout if layout.header_line else layout._replace(columns=layout.columns[:60])
    return find_times(_table(head, layout, parsed(head.path, shortened(head.text), layout)))


def _table(head: Head, layout: Layout, cells: pl.DataFrame) -> Table:
    """Without the rows that are no data."""
    separator, columns, header_line, above, titles = layout
    lines = pl.int_range(above + 1, above + 1 + cells.height, dtype=pl.UInt32, eager=True)
    table = Table(head.path, head.options, [*columns], cells, lines, header_line, separator)
    table.warnings += counted({"lines above the data were skipped": titles})
    first = table[0]  # blanks and comments sort before 0, so that most tables need no closer look
    if first.has_nulls() or (first.dtype == pl.String and ((first < "0") | first.str.starts_with("`")).any()):
        filled = pl.all().cast(pl.String).str.strip_chars(" \t\x1a").fill_null("") != ""
        table.keep(cells.select(pl.any_horizontal(filled)).to_series())
        if not (comments := table.text(0).str.contains(COMMENT)).all(ignore_nulls=False):  # or labels: #1
            table.skip(comments, "are comments")
    if first.dtype == pl.String and table.cells.height > 1:
        if header_line and len(columns) > 1 and (again := table[0] == columns[0].title).any():
            table.skip(again & (table.text(1) == columns[1].title), "repeat the header")
        if re.fullmatch(_TOTAL, last := str(table[0][-1])) and (first == last).sum() == 1:
            table.skip(table[0] == last, "hold totals")
    return table


def _delimited(head: Head, ragged: bool) -> Table:
    layout = layout_of(head)
    if (cells := _in_place(head, layout)) is not None:
        return _table(head, layout, cells)
    text, width = read_text(head.path), len(layout.columns)
    table = _table(head, layout, parsed(head.path, text, layout))
    if ragged:
        table.columns.append(column(str(width + 1)))
        return table
    if (long := table[width].str.strip_chars() != "").any():
        raise table.fault(f"the table has {width} columns, but this row has more", long.arg_true()[0])
    table.cells = table.cells[:, :width]
    if table[width - 1].has_nulls() and table.line(table.cells.height - 1) == table.lines[-1]:
        lines = pl.Series([tidy(text, layout)]).str.split("\n")[0].gather(table.lines - 1)
        short = lines.str.count_matches(layout.separator, literal=True) < width - 1
        # Some programs leave out the empty cells at the end of a row, but then they do so throughout.
        if (short.sum() == 1 and not lacks_a_fix(table, short)) or (short[-1] and not text.endswith("\n")):
            raise table.fault(f"fewer cells than {width}; is the row cut off?", short.arg_true()[-1])
        if not layout.header_line and (~short).sum() == 1 and len(short) > 3:
            raise table.fault("this row has more cells than any other", (~short).arg_true()[0])
        table.warn(short, "rows have fewer cells than others, and their last ones count as empty")
    return table


def _in_place(head: Head, layout: Layout) -> pl.DataFrame | None:
    """Copying a large file costs as much as parsing it, so a regular one is parsed where it lies."""
    path, text = head.path, "\n".join(head.text)
    with path.open("rb") as file:
        plain = file.read(2**16).replace(b"\r\n", b"\n").startswith(text.encode()[: 2**15])
    if not plain or path.stat().st_size < 2**18 or layout.separator == " " or tidy(text, layout) != text:
        return None
    check_size(path, path.stat().st_size)
    schema: dict[str, Any] = {str(index): pl.String for index in range(len(layout.columns))}
    times, first, usual = [], preview(head), not head.options.columns and not head.options.decimal
    for index, each in enumerate(layout.columns if usual else ()):
        with suppress(pl.exceptions.PolarsError, ValueError):  # the text of these is never held
            if each.ranks.keys() & {"latitude", "longitude"}:
                schema[str(index)] = first[index].cast(pl.Float64).dtype
            elif each.ranks.get("time", VAGUE_TIME) < VAGUE_TIME and not re.search("[-+]", each.title):
                dtype = iso_times(first[index]).dtype
                times.append(pl.nth(index).map_batches(iso_times, dtype, is_elementwise=True))
    with suppress(pl.exceptions.PolarsError, ValueError):
        rows = scan(path.absolute(), layout, schema)
        check_size(path, 4 * len(schema) * rows.select(pl.len()).collect().item())
        cells = rows.with_columns(times).collect()
        return None if cells[:, -1].has_nulls() else cells  # as a short row would leave
    return None


def _parquet(head: Head, rows: int | None = None) -> Table:
    """Arrow reads it, as polars may panic on a damaged file. Lists and geometries are passed over."""
    import pyarrow.parquet

    try:
        with head.path.open("rb") as file:  # a name might be taken for a URL
            about = pyarrow.parquet.read_metadata(file)
            fields = about.schema.to_arrow_schema()
            names = [each.name for each in fields if not re.search("binary|<(?!values=)", str(each.type))]
            # A run of equal values packs into a few bytes, so the cells are counted as well.
            groups = map(about.row_group, range(about.num_row_groups))
            check_size(head.path, sum(max(8 * len(names) * g.num_rows, g.total_byte_size) for g in groups))
            parquet = pyarrow.parquet.ParquetFile(file, read_dictionary=names)  # repeated text stays small
            arrow = next(parquet.iter_batches(rows, columns=names), None) if rows else None
            (arrow := arrow or parquet.read(names)).validate(full=True)
            cells = pl.DataFrame(arrow.rename_columns(list(map(str, range(len(names))))))
    except (pyarrow.ArrowException, pl.exceptions.PolarsError, OSError, ValueError) as error:
        raise InputError(f"{head.path}: damaged or cut-off Parquet ({str(error)[:200].strip()})") from None
    cells = cells.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String))
    lines = pl.int_range(1, cells.height + 1, eager=True)
    return Table(head.path, head.options, [column(name.strip()) for name in names], cells, lines)
