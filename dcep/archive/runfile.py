"""One run's rows in one file, for the run cache: a zip of Arrow chunks, and their digests."""

import hashlib
import json
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from dcep.archive.digest import canonical, combined, to_arrow
from dcep.archive.schema import RUN_TABLES
from dcep.core.files import atomic
from dcep.errors import InputError

# Arrow's default keeps some 60 MB that it has done with. For writing only: an archive's chunks live longer,
# and would leave holes in this one's heap.
_POOL = pa.system_memory_pool()

# A chunk is packed as a whole. Arrow's own compression, buffer by buffer, takes three times as long to undo.
_CODEC = pa.Codec("zstd", 1)
_SUMMARY = "summary.json"

Write = Callable[[str, pl.DataFrame], None]
Timings = dict[str, float]  # that a run has taken of itself


class RunSummary(NamedTuple):
    digests: dict[str, str]  # of the tables that have rows
    rows: dict[str, int]
    cpu_s: float
    timings: Timings

    @property
    def digest(self) -> str:
        return combined(sorted(self.digests.items()))


class Encoder:
    """Remembers each table's last chunk, which the next run of a batch may write again."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[pl.DataFrame, memoryview, int, bytes]] = {}

    def encoded(self, table: str, frame: pl.DataFrame) -> tuple[memoryview, int, bytes]:
        """What its digest covers, its size, and its packed bytes."""
        if table not in self._last or self._last[table][0] is not frame:
            self._last.pop(table, None)
            chunk, plain = to_arrow(frame), pa.BufferOutputStream(_POOL)
            with pa.ipc.new_stream(plain, chunk.schema) as stream:
                stream.write_table(chunk)
            data = plain.getvalue()
            self._last[table] = frame, canonical(frame, chunk), data.size, _CODEC.compress(data, asbytes=True)
        return self._last[table][1:]


def write_run(
    path: Path,
    produce: Callable[[Write], Timings | None],
    watch: Write | None = None,
    encoder: Encoder | None = None,
) -> None:
    """Stores each chunk that `produce` hands over as it comes."""
    encoded = (encoder or Encoder()).encoded
    started = time.process_time()
    hashes = {table: hashlib.sha256() for table in RUN_TABLES}
    rows: Counter[str] = Counter()
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as file:

        def write(table: str, frame: pl.DataFrame) -> None:
            text, size, packed = encoded(table, frame)
            hashes[table].update(text)
            file.writestr(f"{table}/{rows[table]}/{size}", packed)
            rows[table] += frame.height
            if watch:
                watch(table, frame)

        timings = produce(write) or {}
        digests = {table: hashes[table].hexdigest() for table in rows}
        file.writestr(
            _SUMMARY, json.dumps(RunSummary(digests, rows, time.process_time() - started, timings)._asdict())
        )


class RunFile:
    """Open for reading."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self.summary = RunSummary(**json.loads(file.read(_SUMMARY)))

    def chunks(self, only: str = "") -> Iterator[tuple[str, pa.Table]]:
        """Each with its table's name; or `only` those of one table."""
        for name in self._file.namelist():
            if name != _SUMMARY and name.startswith(only and f"{only}/"):
                table, _, size = name.split("/")
                yield (
                    table,
                    pa.ipc.open_stream(_CODEC.decompress(self._file.read(name), int(size))).read_all(),
                )


@contextmanager
def opened_run(path: Path, original: Path | None = None) -> Iterator[RunFile]:
    """If it is a copy, an error names the `original`."""
    try:
        with zipfile.ZipFile(path) as file:
            yield RunFile(file)
    except zipfile.BadZipFile:
        raise InputError(
            f"{original or path}: this cached run is damaged; delete it, and start again"
        ) from None


def read_run(path: Path, take: Callable[[str, pa.Table], None]) -> RunSummary:
    """Hands `take` each chunk, with its table's name."""
    with opened_run(path) as file:
        for table, chunk in file.chunks():
            take(table, chunk)
        return file.summary
