"""Streams runs into an archive's Parquet files."""

import io
import json
from collections.abc import Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from dcep.archive.digest import combined, frame_digest, to_arrow
from dcep.archive.plug_ins import write_sources
from dcep.archive.reader import scan
from dcep.archive.runfile import RunSummary, read_run
from dcep.archive.schema import (
    FORMAT_VERSION,
    MANIFEST,
    MESSAGES,
    REPORT,
    RUN_TABLES,
    STUDY,
    TIMINGS,
    file_name,
)
from dcep.core.files import atomic, remove, write_text
from dcep.core.settings import Settings
from dcep.core.sources import Source

ROW_GROUP_ROWS = 32_768
ROW_GROUP_CHUNKS = 1024  # a chunk has a cost in memory however few its rows
PART_ROWS = 128 * ROW_GROUP_ROWS
_RISING = ("_ns", "_id", "position")
_UNFINISHED = ".unfinished"  # so that not even a search through hidden folders finds half a table


@cache
def _arrow_schema(table: str) -> pa.Schema:
    return to_arrow(pl.DataFrame(schema={"run_id": pl.String, **RUN_TABLES[table]})).schema


class _TableWriter:
    """Gathers a row group while `encoder` writes the last. `messages` has a file per PART_ROWS or so."""

    def __init__(self, folder: Path, table: str, encoder: Executor) -> None:
        self._encoder = encoder
        self._writing: Future[None] | None = None
        self._path = folder / file_name(table)
        self._in_parts = table == MESSAGES
        self._schema = _arrow_schema(table)
        self._chunks: list[pa.Table] = []
        self._run_ids: list[str] = []
        self._rows = self._part_rows = self._parts = 0
        self._file = self._open()

    def _open(self) -> pq.ParquetWriter:
        path = self._path
        if self._in_parts:
            path.mkdir(exist_ok=True)
            path /= f"part-{self._parts:05}.parquet"
        self._finished_path = path
        self._parts += 1
        self._part_rows = 0
        # Times and ids rise slowly, so their differences pack far smaller than a dictionary would.
        rising = [name for name in self._schema.names if name.endswith(_RISING) and name != "run_id"]
        return pq.ParquetWriter(
            path.with_suffix(_UNFINISHED),
            self._schema,
            compression="zstd",
            store_schema=False,
            use_dictionary=[name for name in self._schema.names if name not in rising],
            column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
        )

    def add(self, run_id: str, chunk: pa.Table) -> None:
        self._chunks.append(chunk)
        self._run_ids.append(run_id)
        self._rows += len(chunk)
        if self._rows >= ROW_GROUP_ROWS or len(self._chunks) >= ROW_GROUP_CHUNKS:
            self._flush()

    def _flush(self) -> None:
        self._wait()
        self._writing = self._encoder.submit(self._write, self._chunks, self._run_ids)
        self._chunks, self._run_ids, self._rows = [], [], 0

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, chunks: list[pa.Table], run_ids: list[str]) -> None:
        if self._part_rows >= PART_ROWS and self._in_parts:
            self._close_file()
            self._file = self._open()
        owners = np.repeat(np.arange(len(chunks)), [len(chunk) for chunk in chunks])
        column = to_arrow(pl.DataFrame({"run_id": run_ids}))[0].take(pl.Series(owners).to_arrow())
        self._file.write_table(pa.concat_tables(chunks).add_column(0, "run_id", column).combine_chunks())
        self._part_rows += len(owners)

    def close(self) -> None:
        if self._chunks:
            self._flush()
        self._wait()
        self._close_file()

    def _close_file(self) -> None:
        self._file.close()
        self._finished_path.with_suffix(_UNFINISHED).rename(self._finished_path)


def describe(study: Settings, folder: Path) -> None:
    """The first step of an analysis."""
    remove(folder / REPORT)
    write_text(folder / STUDY, study.model_dump_json(indent=1) + "\n")


class ArchiveWriter:
    """Fills a new folder: the runs' tables, then the summary tables, then the manifest."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._tables: dict[str, dict[str, Any]] = {}

    def write_runs(self, paths: dict[str, Path]) -> dict[str, RunSummary]:
        """Copies in the run files, by run id."""
        with ThreadPoolExecutor(1) as encoder:
            writers = {table: _TableWriter(self._folder, table, encoder) for table in RUN_TABLES}

            def add(run_id: str, table: str, chunk: pa.Table) -> None:
                writers[table].add(run_id, chunk)

            summaries = {run_id: read_run(path, partial(add, run_id)) for run_id, path in paths.items()}
            for writer in writers.values():
                writer.close()
        for table in RUN_TABLES:
            holders = {id: run for id, run in summaries.items() if table in run.digests}
            self._tables[table] = {
                "rows": sum(run.rows[table] for run in holders.values()),
                "digest": combined((id, run.digests[table]) for id, run in holders.items()),
            }
        return summaries

    def table(self, name: str) -> pl.LazyFrame:
        """One that has been written, as it is stored."""
        return scan(self._folder, name)

    def write_timings(self, timings: pl.DataFrame) -> None:
        """They differ from machine to machine, so they are no table and enter no digest."""
        timings.write_csv(self._folder / TIMINGS, float_precision=6)

    def write_summary(self, table: str, frame: pl.DataFrame) -> None:
        # By way of memory, as polars would report a full disk as a malformed file.
        frame.rechunk().write_parquet(packed := io.BytesIO())
        with atomic(self._folder / file_name(table)) as path:
            path.write_bytes(packed.getbuffer())
        self._tables[table] = {"rows": frame.height, "digest": frame_digest(frame)}

    def write_summaries(self, frames: dict[str, pl.DataFrame]) -> None:
        for table, frame in frames.items():
            self.write_summary(table, frame)

    def write_manifest(self, provenance: dict[str, Any], plug_ins: Iterable[Source] = ()) -> None:
        listed = write_sources(plug_ins, self._folder)
        manifest = {"format_version": FORMAT_VERSION, **provenance, **listed, "tables": self._tables}
        (self._folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
