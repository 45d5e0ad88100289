"""Digests of content: they depend on rows and their order, not on chunks, files or Parquet writers."""

import hashlib
import io
from collections.abc import Iterable

import polars as pl


def canonical(frame: pl.DataFrame) -> bytes:
    """The rows as headerless CSV, with floats as their 64 bits and lists joined by spaces."""
    columns = []
    for column in frame.get_columns():
        if column.dtype == pl.Float64:
            column = column.reinterpret(dtype=pl.Int64)
        elif isinstance(column.dtype, pl.List):
            column = column.cast(pl.List(pl.String)).list.join(" ")
        columns.append(column)
    text = io.BytesIO()
    pl.DataFrame(columns).write_csv(text, include_header=False)
    return text.getvalue()


def frame_digest(frame: pl.DataFrame) -> str:
    return hashlib.sha256(canonical(frame)).hexdigest()


def combined(digests: Iterable[tuple[str, str]]) -> str:
    """The digest of lines of a name and its digest."""
    return hashlib.sha256("".join(f"{name} {digest}\n" for name, digest in digests).encode()).hexdigest()
