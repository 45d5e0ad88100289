"""Computes an archive's metrics again. A plug-in's column is checked only if that plug-in is trusted."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from dcep.analysis.measures import described, measures_of, plugged_in
from dcep.analysis.metrics.base import Metric
from dcep.analysis.wording import counted, first_difference
from dcep.archive.reader import METRICS, Archive
from dcep.archive.schema import MANIFEST, file_name
from dcep.core.sources import Source
from dcep.errors import InputError
from dcep.study.metrics import Summaries, loaded, summaries
from dcep.study.verification.integrity import Finding, Tables
from dcep.study.verification.trust import PlugIn, Trust

BATCH_ROWS = 8_000_000
TOLERANCE = 1e-9  # for sums of floats, whose last digits may differ between machines


def metric_plug_ins(archive: Archive) -> list[PlugIn]:
    listed = archive.manifest.get(METRICS, {})
    return [PlugIn(Metric.GROUP, name, about["digest"]) for name, about in listed.items()]


class MetricChecks:
    def __init__(self, tables: Tables, trust: Trust) -> None:
        self._tables, self._trust = tables, trust
        self._sources: list[Source] = []  # that are trusted, and load here

    def of_archive(self, logged: bool) -> Iterator[Finding]:
        tables, archive, uncomputed = self._tables, self._tables.archive, set[str]()
        yield from self._load()
        if not logged or archive.left_out or tables.unreadable:
            yield Finding("unchecked", "metrics", "there is no whole log to compute them from")
            return
        for run_ids in _batches(tables):
            fresh = summaries(partial(tables.of_runs, run_ids=run_ids), self._sources)
            of = "" if len(run_ids) == tables.runs.height else f", counted from run {run_ids[0]}"
            for name in (name for name in fresh.tables if name in archive.names):
                stored = tables.of_runs(name, run_ids)
                built_in = fresh.tables[name].lazy().drop(archive.manifest.get(METRICS, {}), strict=False)
                if difference := first_difference(stored, built_in, "recomputed"):
                    raise InputError(f"{file_name(name)}{of}: {difference}")
                uncomputed |= set(stored.collect_schema()) - set(fresh.tables[name].columns)
            if difference := self._difference(run_ids, fresh, "recomputed"):
                raise InputError(f"{file_name('metrics')}{of}: {difference}")
        runs, also = (
            counted(tables.runs.height, "run"),
            f", with {', '.join(self._names)}" * bool(self._names),
        )
        yield Finding("ok", "metrics", f"recomputed from the log for {runs}{also}")
        if uncomputed := uncomputed - archive.manifest.get(METRICS, {}).keys():
            yield Finding("unchecked", "metrics", f"this version has no {', '.join(sorted(uncomputed))}")

    def of_rerun(self, run_id: str, fresh: Archive) -> str | None:
        """How its plug-ins' values differ from the stored ones, if they do."""
        if not self._sources:
            return None
        return self._difference([run_id], summaries(fresh.stored, self._sources), "rerun")

    @property
    def _names(self) -> list[str]:
        return [source.kind for source in self._sources]

    def _load(self) -> Iterator[Finding]:
        archive = self._tables.archive
        for name in plugged_in(measures_of(archive)):
            if archive.table("metrics").collect_schema().get(name) != pl.Float64:
                raise InputError(f"{file_name('metrics')}: expected the column {name}, of Float64")
        for wanted in metric_plug_ins(archive):
            column = f"the column {wanted.kind} cannot be recomputed"
            if lack := self._trust.lack(wanted):
                yield Finding("unchecked", "metrics", f"{column} without {lack}")
                continue
            source = self._trust.source(wanted)
            try:
                own = described(loaded(source).measure, source.digest)
            except InputError as error:  # it may need a library that is not here
                yield Finding("unchecked", "metrics", f"{column}: {error}")
                continue
            for key in (key for key in own if own[key] != archive.manifest[METRICS][wanted.kind][key]):
                raise InputError(f"{MANIFEST}: {METRICS}.{wanted.kind}.{key}: its source says {own[key]!r}")
            self._sources.append(source)

    def _difference(self, run_ids: list[str], fresh: Summaries, origin: str) -> str | None:
        own = fresh.tables["metrics"].lazy().select("run_id", *self._names)
        difference = first_difference(self._tables.of_runs("metrics", run_ids), own, origin, TOLERANCE)
        return difference and "\n".join([difference, *fresh.warnings])


def _batches(tables: Tables) -> Iterator[list[str]]:
    """Of runs, so that memory does not grow with the archive."""
    batch: list[str] = []
    rows = 0
    for run_id in tables.runs["run_id"]:
        if rows >= BATCH_ROWS:
            yield batch
            batch, rows = [], 0
        batch.append(run_id)
        rows += tables.rows_of(run_id)
    yield batch
