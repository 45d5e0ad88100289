"""Loads delimited text or Parquet as a `Table`."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path

import polars as pl

from dcep.errors import InputError
from dcep.traces import text
from dcep.traces.formats import _parquet
from dcep.traces.formats._calendar import iso_parsing
from dcep.traces.formats._header import HEAD_BYTES, Header, as_utf8, find_header, header_for
from dcep.traces.formats._roles import VAGUE_TIME, Kind, kind_of
from dcep.traces.formats._table import Table
from dcep.traces.formats.base import PARQUET_MAGIC, Head, ReadOptions

_COMMENT = r"^\s*#(\s|[^A-Z]|[A-Z]+([^A-Z/!?]|$)|$)"  # but #N/A and #DIV/0! are a spreadsheet's cells
_TOTAL = r"(?i)\s*((grand )?totals?|sum|average|mean):?\s*"


def recognises(head: Head, kind: Kind) -> int:
    """For text and Parquet alike."""
    if head.magic.startswith(PARQUET_MAGIC):
        return 2 * (kind_of(_parquet.columns_of(head.path), head.options) == kind)
    return 2 if header_for(head, kind) else 0


def load(path: Path, options: ReadOptions) -> Table:
    with text.unpacked(path) as stream:
        head = stream.read(HEAD_BYTES)
        if head.startswith(PARQUET_MAGIC):
            return _parquet.load(path, options)
        header = find_header(as_utf8(head), options)
        if header is None:
            raise InputError(f"{path}:1: expected a header that names the columns, and rows below it")
        stream.seek(0)
        table = None
        # Copying a large file costs as much as parsing it, so one that needs no decoding is read in place.
        if isinstance(stream, io.BufferedReader) and len(head) == HEAD_BYTES and as_utf8(head) == head:
            with mmap(stream.fileno(), 0, access=ACCESS_READ) as mapped:
                _check_size(path, header, mapped)
                table, last_byte = _regular(path, options, mapped, header), mapped[-1:]
        if table is None:
            pieces = iter(lambda: stream.read(2**24), b"")
            data = b"".join(islice(pieces, text.MAX_UNPACKED_BYTES // 2**24 + 1))
            _check_size(path, header, data)
            data = as_utf8(data)
            table = _regular(path, options, data, header) or _irregular(path, options, data, header)
            last_byte = data[-1:]
    _skip_what_is_not_data(table)
    _mind_the_end(table, last_byte)
    return table


def _check_size(path: Path, header: Header, data: bytes | mmap) -> None:
    if len(data) > text.MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: larger than the limit of {text.MAX_UNPACKED_BYTES >> 30} GiB")
    # Each cell takes memory, even those that a blank line leaves out.
    most_rows = text.MAX_UNPACKED_BYTES // len(header.columns)
    if len(data) > most_rows and _count(data, "\n") > most_rows // 4:
        raise InputError(f"{path}: more than the limit of {text.MAX_UNPACKED_BYTES // 4:,} cells")


def _count(data: bytes | mmap, character: str, start: int = 0) -> int:
    return sum(data[at : at + 2**16].count(character.encode()) for at in range(start, len(data), 2**16))


def _schema(header: Header) -> dict[str, type[pl.DataType]]:
    return {str(index): pl.String for index in range(len(header.columns))}


def _is_usual(options: ReadOptions, data: mmap) -> bool:
    return not options.columns and options.decimal != "comma" and data[-1:] == b"\n"


def _parsed_early(header: Header) -> dict[str, pl.Expr]:
    """Plain degrees and ISO times, so that their text is never held. An odd one costs a second reading."""
    early = {}
    for index, (column, cell) in enumerate(zip(header.columns, header.first_row, strict=False)):
        cells = pl.col(str(index))
        if column.ranks.keys() & {"latitude", "longitude"} and re.fullmatch(r"-?[0-9]+\.[0-9]+", cell):
            early[str(index)] = cells.cast(pl.Float64)
        is_time = column.ranks.get("time", VAGUE_TIME) < VAGUE_TIME and not column.unit
        if is_time and (times := iso_parsing(cells, cell)) is not None:
            early[str(index)] = times
    return early


def _regular(path: Path, options: ReadOptions, data: bytes | mmap, header: Header) -> Table | None:
    """At polars' speed. None unless every row has every cell: polars pads a short row without a word."""
    try:
        scan = pl.scan_csv(
            data if isinstance(data, bytes) else path.absolute(),
            glob=False,
            has_header=False,
            separator=header.separator,
            skip_lines=header.line,
            schema=_schema(header),
        )
        early = _parsed_early(header) if isinstance(data, mmap) and _is_usual(options, data) else {}
        cells = scan.with_columns(**early).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    if any(cells[name].dtype.is_temporal() and cells[name].has_nulls() for name in early):
        return None
    if not cells.height or (header.separator == " " and any(cells.null_count().row(0))):
        return None
    body = sum(map(len, islice(io.BytesIO(data[:HEAD_BYTES]), header.line)))
    quoted = data.find(b'"', body) >= 0
    if quoted and re.search(b'(^|[%b\n]) +"' % header.separator.encode(), data[body : body + 2**16]):
        return None

    def inside(character: str) -> pl.Series:
        return cells.select(
            pl.sum_horizontal(pl.lit(0), pl.col(pl.String).str.count_matches(character, literal=True))
        ).to_series()

    if cells[:, -1].has_nulls():
        filled = cells.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
        between = _count(data, header.separator, body) - (quoted and inside(header.separator).sum())
        if between != filled * (cells.width - 1):
            return None
    lines = pl.int_range(header.line + 1, header.line + 1 + cells.height, dtype=pl.UInt32, eager=True)
    if quoted and _count(data, "\n", body) + (data[-1:] != b"\n") > cells.height:
        lines += inside("\n").cum_sum().shift(fill_value=0)
    return Table(path, options, header.columns, cells, lines, header.line)


def _irregular(path: Path, options: ReadOptions, data: bytes, header: Header) -> Table:
    width, short, parts = len(header.columns), [], []
    needed = max((index + 1 for index, each in enumerate(header.columns) if each.title), default=0)
    rows = _rows(path, data, header)
    schema = _schema(header) | {"line": pl.UInt32}
    while batch := list(islice(rows, 1 + 500_000 // width)):
        for line, row in batch:
            if re.match(_COMMENT, row[0]):
                continue
            if any(cell.strip() for cell in row[width:]):
                raise InputError(f"{path}:{line}: the header has {width} columns, but this row {len(row)}")
            if len(row) < needed:
                short.append(line)
        padded = [[*(c or None for c in row[:width]), *[None] * (width - len(row)), at] for at, row in batch]
        parts.append(pl.DataFrame(padded, schema, orient="row"))
    cells = pl.concat(parts) if parts else pl.DataFrame(schema=schema)
    table = Table(path, options, header.columns, cells.drop("line"), cells["line"], header.line)
    # Some programs leave out the empty cells at the end of a row, but then they do so throughout.
    is_short = table.lines.is_in(short)
    if short and ((table[needed - 1].is_null() & ~is_short).any() or (is_short[-1] and data[-1:] != b"\n")):
        raise InputError(f"{path}:{short[-1]}: fewer cells than the header's {needed}; is the row cut off?")
    table.warn(is_short, "rows have fewer cells than the header, and their last ones count as empty")
    return table


def _rows(path: Path, data: bytes, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Those that are not blank, each with the line that it starts on."""
    separator = header.separator
    decoded = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace")
    lines: Iterator[str] = islice(decoded, header.line, None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif b'" ' in data:
        lines = (re.sub(f'" +(?=[{separator}\n]|$)', '"', line) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for row in reader:
            if "".join(row).strip(" \t\x1a"):
                yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{line}: a quote is out of place, or the row is cut off ({error})") from None


def _skip_what_is_not_data(table: Table) -> None:
    first, title = table[0], table.columns[0].title
    # Blank rows and comments sort before "$", so that most tables need no closer look.
    suspect = first.dtype == pl.String and ((first < "$") | first.str.ends_with(title or "\n")).any()
    if not suspect and not first.has_nulls():
        return
    cells = [pl.nth(index).cast(pl.String).str.strip_chars(" \t\ufeff") for index in range(table.cells.width)]
    blank = table.cells.select(pl.all_horizontal(cell.fill_null("") == "" for cell in cells)).to_series()
    if blank.all():
        raise table.fault("no rows below the header")
    table.cells, table.lines = table.cells.filter(~blank), table.lines.filter(~blank)
    comments = table.text(0).str.contains(_COMMENT)
    if not comments.all(ignore_nulls=False):  # else they are labels, such as #1
        table.skip(comments, "start with #")
    same = (cell.fill_null("") == each.title for cell, each in zip(cells, table.columns, strict=True))
    table.skip(table.cells.select(pl.all_horizontal(same)).to_series(), "repeat the header")


def _mind_the_end(table: Table, last_byte: bytes) -> None:
    """A spreadsheet may end in totals. A file that is cut within its last cell can only be suspected."""
    if re.fullmatch(_TOTAL, str(table[0][-1])) and (table[0] == table[0][-1]).sum() == 1:
        table.skip(table.lines == table.lines[-1], "hold totals")
    elif last_byte not in b"\r\n":
        *earlier, last = table.cells[-100:, -1].str.len_bytes().fill_null(0).to_list()
        if len(earlier) > 2 and last < min(earlier):
            table.warnings.append(
                f"1 row may be cut off: line {table.lines[-1]} has no end and a short last cell"
            )
