"""Reads a table of the log run by run, in bounded memory."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from dcep.archive.digest import canonical, to_arrow
from dcep.archive.reader import Archive, readable
from dcep.archive.schema import file_name

BATCH_ROWS = 65_536


class Stretch(NamedTuple):
    """Consecutive rows of one run."""

    run_id: str
    rows: int
    digest: str


def stretches(archive: Archive, table: str, columns: Sequence[str] | None = None) -> Iterator[Stretch]:
    """Digests cover `columns`, or all but `run_id`."""
    with readable(archive.source / file_name(table)):
        for run_id, pieces in groupby(_pieces(archive, table, columns), key=itemgetter(0)):
            digest, rows = hashlib.sha256(), 0
            for _, piece in pieces:
                digest.update(canonical(piece))
                rows += len(piece)
            yield Stretch(run_id, rows, digest.hexdigest())


def _pieces(archive: Archive, table: str, columns: Sequence[str] | None) -> Iterator[tuple[str, pa.Table]]:
    for path in archive.files(table):
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=columns and ["run_id", *columns]):
                frame, start = pl.DataFrame(batch), 0
                rows = to_arrow(frame.drop("run_id"))
                for count, run_id in frame["run_id"].rle().struct.unnest().iter_rows():
                    yield run_id, rows.slice(start, count)
                    start += count
