"""Digests of content: they depend on rows and their order, not on chunks, files or Parquet writers."""

import hashlib
from collections.abc import Iterable

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

_HEADERLESS = csv.WriteOptions(include_header=False)
_SPACE = pl.Series([" "]).to_arrow().cast(pa.string())[0]  # to convert a str, Arrow imports pandas


def to_arrow(frame: pl.DataFrame) -> pa.Table:
    """In types that every Arrow reader knows."""
    return frame.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())


def canonical(table: pa.Table) -> pa.Buffer:
    """The rows as headerless CSV with quoted text: floats as their 64 bits, lists joined by spaces."""
    for index, field in enumerate(table.schema):
        if pa.types.is_float64(field.type):
            table = table.set_column(index, field.name, table[index].combine_chunks().view(pa.int64()))
        elif pa.types.is_large_list(field.type):
            joined = pc.binary_join(table[index].cast(pa.list_(pa.string())), _SPACE)
            table = table.set_column(index, field.name, joined)
    text = pa.BufferOutputStream()
    csv.write_csv(table, text, _HEADERLESS)
    return text.getvalue()


def frame_digest(frame: pl.DataFrame) -> str:
    return hashlib.sha256(canonical(to_arrow(frame))).hexdigest()


def combined(digests: Iterable[tuple[str, str]]) -> str:
    """The digest of lines of a name and its digest."""
    return hashlib.sha256("".join(f"{name} {digest}\n" for name, digest in digests).encode()).hexdigest()
