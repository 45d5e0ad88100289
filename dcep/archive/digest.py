"""Digests of content: they depend on rows and their order, not on chunks, files or Parquet writers."""

import hashlib
import io
from collections.abc import Iterable

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

_HEADERLESS = csv.WriteOptions(include_header=False)
_MANY_ROWS = 2000
_ALIKE = {pl.Int32(), pl.Int64(), pl.Float64(), pl.String(), pl.List(pl.Int64)}  # the two write these alike
_SPACE = pl.Series([" "]).to_arrow().cast(pa.string())[0]  # to convert a str, Arrow imports pandas


def to_arrow(frame: pl.DataFrame) -> pa.Table:
    """In types that every Arrow reader knows."""
    return frame.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())


def canonical(frame: pl.DataFrame, as_arrow: pa.Table | None = None) -> memoryview:
    """The rows as headerless CSV with quoted text: floats as their 64 bits, lists joined by spaces.

    Polars writes many rows in 40 % of Arrow's time, but takes longer to begin.
    """
    if frame.height >= _MANY_ROWS and _ALIKE.issuperset(frame.dtypes):
        return _by_polars(frame)
    return _by_arrow(to_arrow(frame) if as_arrow is None else as_arrow)


def _by_arrow(table: pa.Table) -> memoryview:
    for index, field in enumerate(table.schema):
        if pa.types.is_float64(field.type):
            table = table.set_column(index, field.name, table[index].combine_chunks().view(pa.int64()))
        elif pa.types.is_large_list(field.type):
            joined = pc.binary_join(table[index].cast(pa.list_(pa.string())), _SPACE)
            table = table.set_column(index, field.name, joined)
    text = pa.BufferOutputStream()
    csv.write_csv(table, text, _HEADERLESS)
    return memoryview(text.getvalue())


def _by_polars(frame: pl.DataFrame) -> memoryview:
    if pl.Float64 in frame.dtypes or pl.List in frame.dtypes:
        frame = frame.with_columns(
            pl.col(pl.Float64).reinterpret(dtype=pl.Int64),
            pl.col(pl.List(pl.Int64)).cast(pl.List(pl.String)).list.join(" ", ignore_nulls=False),
        )
    frame.write_csv(text := io.BytesIO(), include_header=False, quote_style="non_numeric")
    return text.getbuffer()


def frame_digest(frame: pl.DataFrame) -> str:
    return hashlib.sha256(canonical(frame)).hexdigest()


def combined(digests: Iterable[tuple[str, str]]) -> str:
    """The digest of lines of a name and its digest."""
    return hashlib.sha256("".join(f"{name} {digest}\n" for name, digest in digests).encode()).hexdigest()
