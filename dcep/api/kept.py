"""A copy of one finished run that nothing can change: no other run, no edit, no change of folder."""

import atexit
import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Collection
from contextlib import redirect_stderr
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl
import pyarrow as pa

from dcep.analysis.metrics.held import HeldTables, no_rows
from dcep.analysis.metrics.tables import query_metrics
from dcep.archive.reader import Archive
from dcep.archive.runfile import RunFile
from dcep.archive.schema import RUN_TABLES
from dcep.core.files import atomic
from dcep.study.assemble import assemble
from dcep.study.cache import cached_run
from dcep.study.metrics import summaries
from dcep.study.plan import Plan

MAX_HELD_BYTES = 2**23  # of a run's file. A larger one is streamed from an archive
MAX_FRESH_ROWS = 500_000

Chunks = dict[str, list[pl.DataFrame]]  # by table


class KeptRun:
    """A run cache of its own, in the temporary folder. An archive costs more, and is made on request."""

    def __init__(self, plan: Plan) -> None:
        self.plan, (self.run,) = plan, plan.runs
        self.cache = Path(tempfile.mkdtemp(prefix="dcep-run-"))
        weakref.finalize(self, _remove, self.cache, os.getpid())
        self.file = self.run.file(self.cache)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restored, (self.plan, self.file.read_bytes())

    @classmethod
    def _restored(cls, plan: Plan, content: bytes) -> Self:
        kept = cls(plan)
        kept.file.parent.mkdir()
        kept.file.write_bytes(content)
        return kept

    def simulate(self) -> Chunks:
        """Gives its rows, unless they are many. That spares unpacking them for its metrics."""
        chunks: Chunks = {}
        count = 0

        def keep(table: str, rows: pl.DataFrame) -> None:
            nonlocal count
            chunks.setdefault(table, []).append(rows)
            if (count := count + rows.height) > MAX_FRESH_ROWS:
                chunks.clear()

        cached_run(self.cache, self.run, keep)
        return chunks

    def drop_classes(self) -> None:
        """From now on, their source stands for them."""
        sources, metrics = ([each.as_data for each in own] for own in (self.plan.sources, self.plan.metrics))
        self.plan = replace(self.plan, sources=sources, metrics=metrics)

    @property
    def is_small(self) -> bool:
        return self.file.stat().st_size <= MAX_HELD_BYTES

    @cached_property
    def archive(self) -> Archive:
        """It lasts as long as the process, as lazy frames may outlive their result."""
        folder = Path(tempfile.mkdtemp(prefix="dcep-run-"))
        atexit.register(_remove, folder, os.getpid())
        self.write(folder / self.run.id)
        return Archive(folder / self.run.id)

    def write(self, folder: Path) -> None:
        with redirect_stderr(io.StringIO()):  # its warnings are the result's own
            assemble(self.plan, self.cache, folder)


def copy_run(source: Path, target: Path) -> None:
    """A run's file is never changed, so a link will do."""
    with atomic(target) as partial:
        try:
            partial.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, partial)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and no fork of it
        shutil.rmtree(folder, ignore_errors=True)


class Held(HeldTables):
    """A run's tables in memory, as its archive would have them. Each is unpacked on request."""

    names: Collection[str] = RUN_TABLES

    def __init__(self, plan: Plan, file: RunFile, fresh: Chunks | None = None) -> None:
        self._fresh = fresh or {}
        self._plan, self._file, (self._run,) = plan, file, plan.runs
        runs = {"run_id": [self._run.id], **plan.columns, "config": [self._run.config]}
        self._frames = {"runs": pl.DataFrame(runs)}

    def measure(self) -> list[str]:
        """Adds the table `metrics`, and gives the warnings of its plug-ins."""
        measured = summaries(self, self._plan.metrics)
        self._frames |= measured.tables
        return measured.warnings

    def rows(self, name: str) -> int:
        return self._file.summary.rows.get(name, 0)

    def __call__(self, name: str) -> pl.LazyFrame:
        return self.table(name)

    def table(self, name: str) -> pl.LazyFrame:
        if name == "query_metrics" and name not in self._frames:
            self._frames[name] = query_metrics(self)
        if name not in self._frames and not self.rows(name):
            return no_rows(name)
        if name not in self._frames:
            first, *others = self._fresh.get(name) or [self._unpacked(name)]
            rows = pl.concat([first, *others], rechunk=True) if others else first
            ids = self._frames["runs"]["run_id"].new_from_index(0, rows.height)
            self._frames[name] = rows.clone().insert_column(0, ids)
        return self._frames[name].lazy()

    def summary(self, name: str) -> pl.DataFrame:
        return self._frames[name]

    def _unpacked(self, name: str) -> pl.DataFrame:
        return pl.DataFrame(pa.concat_tables(chunk for _, chunk in self._file.chunks(name)))
