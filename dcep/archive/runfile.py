"""One run's rows in one file, for the run cache: a zip of Arrow chunks, and their digests."""

import hashlib
import json
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from dcep.archive.digest import canonical, combined, to_arrow
from dcep.archive.schema import RUN_TABLES
from dcep.files import atomic

POOL = pa.system_memory_pool()  # Arrow's default keeps some 60 MB that it has done with

_PACKED = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_UNPACKED = pa.ipc.IpcReadOptions(use_threads=False)
_SUMMARY = "summary.json"

Write = Callable[[str, pl.DataFrame], None]


class RunSummary(NamedTuple):
    digests: dict[str, str]  # of the tables that have rows
    rows: dict[str, int]
    cpu_s: float

    @property
    def digest(self) -> str:
        return combined(sorted(self.digests.items()))


def write_run(path: Path, produce: Callable[[Write], None]) -> None:
    """Stores each chunk that `produce` hands over as it comes."""
    started = time.process_time()
    hashes = {table: hashlib.sha256() for table in RUN_TABLES}
    rows: Counter[str] = Counter()
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as file:

        def write(table: str, frame: pl.DataFrame) -> None:
            chunk, packed = to_arrow(frame), pa.BufferOutputStream()
            hashes[table].update(canonical(chunk))
            with pa.ipc.new_stream(packed, chunk.schema, options=_PACKED) as stream:
                stream.write_table(chunk)
            file.writestr(f"{table}/{rows[table]}", packed.getvalue().to_pybytes())
            rows[table] += frame.height

        produce(write)
        digests = {table: hashes[table].hexdigest() for table in rows}
        file.writestr(
            _SUMMARY, json.dumps(RunSummary(digests, rows, time.process_time() - started)._asdict())
        )


class RunFile:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self.summary = RunSummary(**json.loads(file.read(_SUMMARY)))

    def chunks(self) -> Iterator[tuple[str, pa.Table]]:
        for name in self._file.namelist():
            if name != _SUMMARY:
                yield (
                    name.partition("/")[0],
                    pa.ipc.open_stream(self._file.read(name), options=_UNPACKED, memory_pool=POOL).read_all(),
                )
