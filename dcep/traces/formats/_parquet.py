"""Loads Parquet as a `Table`. Arrow reads it: polars may panic on a damaged file, and tells no sizes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from dcep.errors import InputError
from dcep.traces import text
from dcep.traces.formats._roles import Column, column
from dcep.traces.formats._table import Table
from dcep.traces.formats.base import ReadOptions


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as file:  # a name might be taken for a URL
            yield lambda **settings: pyarrow.parquet.ParquetFile(file, **settings)
    except (pyarrow.ArrowException, pl.exceptions.PolarsError, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{path}: damaged or cut-off Parquet ({cause})") from None


def _fields(parquet: Any) -> list[Any]:
    """Those of plain values; lists, structures and geometries are passed over."""
    from pyarrow import types

    plain = (types.is_primitive, types.is_decimal128, types.is_string, types.is_large_string, types.is_null)
    return [
        field
        for field in parquet.schema_arrow
        if types.is_string_view(field.type)
        or any(test(getattr(field.type, "value_type", field.type)) for test in plain)
        if not types.is_nested(field.type)
    ]


def _column(field: Any) -> Column:
    is_time_index = field.name == "__index_level_0__" and str(field.type).startswith("timestamp")
    return column("time" if is_time_index else field.name.strip())


def columns_of(path: Path) -> list[Column]:
    with _opened(path) as parquet:
        return list(map(_column, _fields(parquet())))


def load(path: Path, options: ReadOptions) -> Table:
    with _opened(path) as parquet:
        fields, about = _fields(parquet()), parquet().metadata
        names = [field.name for field in fields]
        if len(set(names)) < len(names):
            raise InputError(f"{path}:1: two columns have one name")
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        # A run of equal values packs into a few bytes, so the cells are counted as well.
        cells = sum(group.num_rows for group in groups) * len(names)
        if max(8 * cells, sum(group.total_byte_size for group in groups)) > text.MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path}: larger than the limit of {text.MAX_UNPACKED_BYTES >> 30} GiB, unpacked"
            )
        arrow = parquet(read_dictionary=names).read(names)  # long text that repeats is not written out
        arrow.validate(full=True)
        frame = pl.DataFrame(arrow.rename_columns(list(map(str, range(len(names))))))
        frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String))
    lines = pl.int_range(1, frame.height + 1, eager=True)
    return Table(path, options, list(map(_column, fields)), frame, lines, place="row")
