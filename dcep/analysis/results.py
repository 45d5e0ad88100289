"""A study's archive, as the analysis sees it."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

import polars as pl

from dcep.analysis.circumstances import circumstances
from dcep.analysis.columns import AIR, COUNTS, SINCE_FORMAT_2, TIMED
from dcep.analysis.failures import MEMBER, failed_runs, series_of, unpaired
from dcep.analysis.measures import MEASURES
from dcep.analysis.metrics import event_delays
from dcep.analysis.oracles import oracles_in
from dcep.analysis.spec import BASELINE, Selection, Study, same_value
from dcep.archive.reader import Archive
from dcep.archive.schema import STUDY
from dcep.core.settings import validated
from dcep.errors import InputError

_NOTEWORTHY = {
    "placement was unfinished at the first reading": ("placed_in_time", False),
    "no message was ever sent: the sink and the sources had no route, or shared a node": (
        "overhead_messages",
        0,
    ),
    "the query or the filters matched nothing, so there is no delivery ratio": ("expected", 0),
    "no expected event was notified, so there is no delay": ("delivery_ratio", 0),
    "the network is the oracle 'ideal': lossless, and routed on the true topology": ("network", "ideal"),
    "the placement is an oracle: it peeks at the truth, which no node could": ("oracle", True),
}


class Results(Archive):
    def __init__(self, source: str | Path) -> None:
        super().__init__(source)
        plain = self.json(STUDY)
        try:
            self.study = validated(Study, plain)
        except InputError as error:
            raise InputError(f"{self.source / STUDY}: {error}") from None
        runs = (
            self.table("runs").drop("config").join(completed("metrics", self.table("metrics")), on="run_id")
        )
        runs = runs.join(self._timed().lazy(), on="run_id", how="left")
        runs = runs.join(circumstances(self).lazy(), on="run_id", how="left")
        measures = measures_in(runs.collect_schema().names())
        members = self.table("sweeps").join(runs.with_columns(**measures), on="run_id", maintain_order="left")
        self._members = members.collect()
        self.oracles = oracles_in(self._members)
        self.failed = failed_runs(self)
        self._paired = self._members.join(unpaired(self), on=MEMBER, how="anti", maintain_order="left")
        if self.failed.height:
            self.study = self.study.narrowed(set(self._paired.filter(variant=BASELINE)["sweep"]))

    def _timed(self) -> pl.DataFrame:
        timings = self.timings()
        columns = {
            name: (pl.col(name) if name in timings else pl.lit(None)).cast(pl.Float64) for name in TIMED
        }
        return timings.select("run_id", **columns)

    def runs(self, sweep: str | None = None, variant: str = BASELINE) -> pl.DataFrame:
        """A row per run, with its keys and every measure; less those that a failed run left unpaired."""
        return _of(self._paired, sweep, variant)

    def finished(self, sweep: str | None = None, variant: str = BASELINE) -> pl.DataFrame:
        """The same, paired or not."""
        return _of(self._members, sweep, variant)

    @cached_property
    def delays(self) -> pl.DataFrame:
        """A row per expected event that was notified."""
        delays = event_delays(self.table).select("run_id", "query_id", "expected_id", "delay_ns")
        return delays.collect(engine="streaming")

    def series(self, sweep: str) -> str:
        return series_of(self.runs(sweep))

    def swept(self, sweep: str) -> list[str]:
        return list(self.manifest["swept"][sweep])


def _of(members: pl.DataFrame, sweep: str | None, variant: str) -> pl.DataFrame:
    runs = members.filter(variant=variant)
    return runs.filter(sweep=sweep) if sweep else runs.unique("run_id", maintain_order=True)


def costs_in(runs: pl.DataFrame, overhead: str) -> list[str]:
    """A study's `overhead`, and beside it the bytes on the air, if these runs have them."""
    on_air = overhead != AIR and AIR in runs and runs[AIR].count()
    return [overhead, AIR] if on_air else [overhead]


def lacking(table: str, columns: Collection[str]) -> list[str]:
    """What an archive of format 1 did not measure. The ns-3 validation has other metrics altogether."""
    added = SINCE_FORMAT_2.get(table, ()) if "overhead_bytes" in columns else ()
    return [name for name in added if name not in columns]


def completed(table: str, rows: pl.LazyFrame) -> pl.LazyFrame:
    """With nulls for what is `lacking`."""
    return rows.with_columns(
        pl.lit(None, pl.Int64 if name in COUNTS else pl.Float64).alias(name)
        for name in lacking(table, rows.collect_schema().names())
    )


def measures_in(metrics: Collection[str]) -> dict[str, pl.Expr]:
    """Those that follow from these metrics: an older archive has fewer."""
    return {
        name: measure.of(pl.col)
        for name, measure in MEASURES.items()
        if all(term in metrics for term in measure.terms)
    }


def notes_on(runs: pl.DataFrame) -> Iterator[str]:
    """What a reader must know of these runs, given their keys and metrics."""
    for text, (column, value) in _NOTEWORTHY.items():
        if column in runs and (count := runs[column].to_list().count(value)):
            yield f"In {count:,} of {runs.height:,} runs {text}."
    yield from notes_on_places(runs)


def notes_on_places(runs: pl.DataFrame) -> Iterator[str]:
    if "sent_events" in runs and (unsent := (runs["publications"] - runs["sent_events"]).sum()):
        yield (
            f"{unsent:,} events were never sent: their producer was down, or outside its own proximity. "
            "In the second case they are due to nobody."
        )
    if "ranges" in runs and runs["ranges"].count():
        yield "A mobile query's delay includes the age of results from before a switch: see first_result_s."


def select(runs: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    for key, wanted in selection.items():
        runs = runs.filter(pl.Series([same_value(value, wanted) for value in runs[key]], dtype=pl.Boolean))
    return runs
