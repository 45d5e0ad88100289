"""Tables as the page reads them; assets/data.js undoes this."""

import base64
import gzip
import json
from typing import Any

import polars as pl
import polars.selectors as cs


def columns(rows: pl.DataFrame) -> dict[str, list[Any]]:
    """Times become microseconds, and metres are rounded to millimetres.

    A table of spans is put in order of time, and holds small differences, which compress well.
    """
    rows = rows.with_columns(
        cs.ends_with("_ns") // 1000, pl.when(cs.float().is_finite()).then(cs.float().round(3)).name.keep()
    )
    if "end_ns" in rows:
        time = pl.col("time_ns")
        rows = rows.sort("time_ns", maintain_order=True)
        rows = rows.with_columns(gap_ns=time - time.shift(fill_value=0), length_ns=pl.col("end_ns") - time)
        rows = rows.drop("time_ns", "end_ns")
    return {column.name.replace("_ns", "_us"): column.to_list() for column in rows}


def packed(data: Any) -> str:
    """Base 64 has no character that means anything in HTML, whatever the labels hold."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
