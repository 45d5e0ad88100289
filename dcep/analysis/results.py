"""A study's archive, as the analysis sees it. Comparisons stay paired when some of its runs failed."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from copy import copy
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import polars as pl

from dcep.analysis.applications import (
    PROXIMITY,
    TITLES,
    first_application,
    has_application,
    is_mixed,
)
from dcep.analysis.measures import (
    AIR,
    SHARED,
    TIMED,
    deadlines,
    measures_of,
    needs_log,
    plugged_in,
)
from dcep.analysis.metrics import application_metrics, delivered, load
from dcep.analysis.metrics.base import measures_in
from dcep.analysis.metrics.stored import check_log, completed, with_events
from dcep.analysis.oracles import oracles_in
from dcep.analysis.samples import covariates
from dcep.analysis.spec import BASELINE, CONTESTANT, Selection, Study, same_value
from dcep.archive.reader import Archive
from dcep.archive.schema import FAILURE_COLUMNS, FAILURES, STUDY, TIMINGS
from dcep.core.settings import validated
from dcep.core.units import SECOND
from dcep.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

MEMBER = ("run_id", "sweep", "variant")
RUN_LENGTH = "run_s"  # of a contest's runs


def failed_runs(archive: Archive) -> pl.DataFrame:
    """With their keys: a row for each sweep and variant that one belongs to."""
    if FAILURES in archive.names:
        return archive.summary(FAILURES)
    keys = archive.table("runs").drop("config", "digest", strict=False).collect_schema()
    return pl.DataFrame(schema={**keys, **FAILURE_COLUMNS})


def series_of(runs: pl.DataFrame) -> str:
    """The key that a sweep's figures set side by side."""
    if runs["placement"].count():
        return "placement"
    return "mobile_query" if runs["query"].count() else "network"


def unpaired(archive: Archive) -> pl.DataFrame:
    """The finished members of sweeps that have the seed of a failed run with which they are compared."""
    found = [pl.DataFrame(schema=dict.fromkeys(MEMBER, pl.String))]
    if FAILURES in archive.names:
        members = archive.summary("sweeps").join(archive.summary("runs").drop("config"), on="run_id")
        swept = archive.manifest.get("swept", {})
        for (sweep, variant), failed in failed_runs(archive).group_by("sweep", "variant"):
            finished = members.filter(sweep=sweep, variant=variant)
            found.append(_unpaired(finished, failed, swept.get(sweep, [])))
    return pl.concat(found)


def _unpaired(finished: pl.DataFrame, failed: pl.DataFrame, swept: list[str]) -> pl.DataFrame:
    """Cells are compared if only their series differs; where no series is swept, all are."""
    series = series_of(failed)
    others = [key for key in swept if key.partition(".")[0] != series and key != CONTESTANT]
    panel = others if others != swept else []
    # A cell without any finished run is in no comparison, and so costs the others no seed.
    gaps = failed.join(finished, on=["sweep", *swept], how="semi", nulls_equal=True)
    return finished.join(gaps, on=[*panel, "seed"], how="semi", nulls_equal=True).select(MEMBER)


def notes_on_failures(archive: Archive) -> Iterator[str]:
    if failed := failed_runs(archive)["run_id"].n_unique():
        yield (
            f"{failed:,} of {failed + archive.rows('runs'):,} runs failed: see the table {FAILURES}. "
            "If failing depends on what a run measures, means over the others are biased."
        )
    if left_out := unpaired(archive)["run_id"].n_unique():
        yield (
            f"To keep comparisons paired, means leave out {left_out:,} of the finished runs, "
            "for which a run that they are compared with failed on the same seed."
        )


def remembered(work: Callable[Concatenate["Results", P], T]) -> Callable[Concatenate["Results", P], T]:
    """For what the claims, the figures and the report all ask of some results. None may change the answer."""

    @wraps(work)
    def once(results: "Results", /, *args: P.args, **named: P.kwargs) -> T:
        if (key := (work, args, *named.items())) not in results.answers:
            results.answers[key] = work(results, *args, **named)
        return results.answers[key]  # type: ignore[no-any-return]

    return once


class Results(Archive):
    """A study's archive, as the analysis sees it."""

    def __init__(self, source: str | Path) -> None:
        super().__init__(source)
        plain = self.description() or {"title": self.source.name}  # a single run has no study
        try:
            self.study = validated(Study, plain)
        except InputError as error:
            raise InputError(f"{self.source / STUDY}: {error}") from None
        self.application: str | None = None  # whose metrics it has, in place of the whole runs'
        self.measures = deadlines(self.study.metrics) | measures_of(self)
        self._included = self._needing_log(self.study.metrics)
        for name in (name for name in self.study.metrics if name not in self.measures):
            raise InputError(f"{self.source / STUDY}: names the metric {name!r}, which the archive lacks")
        self.answers: dict[Hashable, Any] = {}  # that are `remembered`
        self._measure(completed(self, "metrics"))
        self.oracles = oracles_in(self._members)
        self.failed = failed_runs(self)
        if self.failed.height:
            self.study = self.study.narrowed(set(self._paired.filter(variant=BASELINE)["sweep"]))

    def _view(self) -> Self:
        view = copy(self)
        view.answers = {}
        return view

    def _measure(self, metrics: pl.LazyFrame) -> None:
        runs = self.table("runs").drop("config").join(metrics, on="run_id")
        runs = runs.join(self._timed().lazy(), on="run_id", how="left")
        runs = runs.join(covariates(self).lazy(), on="run_id", how="left")
        if self.study.contest:
            ends = self.table("phases").select("run_id", (pl.col("end_ns") / SECOND).alias(RUN_LENGTH))
            runs = runs.join(ends, on="run_id", how="left")
        runs = runs.with_columns(**measures_in(runs.collect_schema().names()))
        members = self.table("sweeps").join(runs, on="run_id", maintain_order="left").collect()
        # A run's own percentile is left out, lest it be averaged.
        members = members.drop(self._needing_log(self.measures), strict=False)
        self._members = members.with_columns(first_application(members))
        self._paired = self._members.join(unpaired(self), on=MEMBER, how="anti", maintain_order="left")
        self._include(self._included)

    def _needing_log(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.measures and needs_log(self.measures[name])]

    def _include(self, names: list[str]) -> None:
        if names:
            runs = self._members.select("run_id", "expected").unique("run_id")
            runs = with_events(runs, self, {name: self.measures[name] for name in names}, self.application)
            self._members, self._paired = (
                own.join(runs.drop("expected"), on="run_id", how="left", maintain_order="left")
                for own in (self._members, self._paired)
            )

    def including(self, names: Iterable[str]) -> Self:
        """With these measures too. Its runs have a percentile or a deadline only if asked, or its study does.

        `samples` and `statistics` then pool a percentile's events. Raises InputError if there is no log.
        """
        view, names = self._view(), list(dict.fromkeys(names))
        view.measures = deadlines(names) | self.measures
        check_log(self, wanted := view._needing_log(names))
        view._include(new := [name for name in wanted if name not in self._included])
        view._included = [*self._included, *new]
        return view

    def delays_in(self, runs: pl.DataFrame) -> pl.DataFrame:
        """A row per expected event that arrived in one of these runs, with `run_id` and `delay_s`."""
        check_log(self, ["delays of single events"])
        events = delivered(self.table, self.application).join(runs.lazy(), on="run_id", how="semi")
        return events.select("run_id", delay_s=pl.col("delay_ns") / SECOND).sort(pl.all()).collect()

    def loads_in(self, runs: pl.DataFrame) -> pl.DataFrame:
        """A row for each node of each of these runs."""
        check_log(self, ["load by node"])
        return load.by_node(self.table).join(runs.lazy(), "run_id", "semi", maintain_order="left").collect()

    def beside(self, other: "Results", run_ids: Collection[str], study: Study) -> Self:
        """As if it had these runs of another archive too, without their logs. `study` has them all."""
        view = self._view()
        view.study = study
        taken = pl.col("run_id").is_in(list(run_ids)) & pl.col("sweep").is_in(list(study.sweeps))
        view._members, view._paired = (
            pl.concat([theirs.filter(taken), own], how="diagonal_relaxed")
            for theirs, own in ((other._members, self._members), (other._paired, self._paired))
        )
        view.oracles = oracles_in(view._members)
        return view

    @remembered
    def of(self, application: str) -> "Results":
        """The runs that have this application, with its metrics. That takes their logs."""
        if application == self.application:
            return self
        view = self._view()
        view.application = application
        view._measure(application_metrics(self.table, application).lazy())
        if self.study.overhead in (*SHARED, *plugged_in(self.measures)):
            view.study = self.study.model_copy(update={"overhead": "overhead_bytes"})
        return view

    def by_application(self, sweep: str) -> list["Results"]:
        """A view for each application of a sweep in which some run has several; else none."""
        runs = self.runs(sweep)
        return [self.of(has.name) for has in has_application(runs) if has.any() and is_mixed(runs).any()]

    def titled(self, title: str) -> str:
        return f"{title}: {TITLES[self.application].lower()}" if self.application else title

    def _timed(self) -> pl.DataFrame:
        """A summary may have been packed without its timings."""
        timings = self.timings() if self.path(TIMINGS).exists() else self.summary("runs").select("run_id")
        timed = timings.columns if self.application in (None, PROXIMITY) else []
        columns = {name: (pl.col(name) if name in timed else pl.lit(None)).cast(pl.Float64) for name in TIMED}
        return timings.select("run_id", **columns)

    @remembered
    def runs(self, sweep: str | None = None, variant: str = BASELINE) -> pl.DataFrame:
        """A row per run, with its keys and every measure; less those that a failed run left unpaired."""
        return _of(self._paired, sweep, variant)

    @remembered
    def finished(self, sweep: str | None = None, variant: str = BASELINE) -> pl.DataFrame:
        """The same, paired or not."""
        return _of(self._members, sweep, variant)

    @property
    @remembered
    def delays(self) -> pl.DataFrame:
        """A row per expected event that was notified, of the queries that the runs' delay is of."""
        return delivered(self.table, self.application).drop_nulls("query_id").collect(engine="streaming")

    def series(self, sweep: str) -> str:
        return CONTESTANT if CONTESTANT in self.swept(sweep) else series_of(self.runs(sweep))

    def keys(self, sweep: str) -> list[str]:
        """Those that tell a sweep's groups of runs apart, with its series last."""
        series = self.series(sweep)
        return [*(key for key in self.swept(sweep) if key != series), series]

    def swept(self, sweep: str) -> list[str]:
        return list(self.manifest["swept"][sweep])


def _of(members: pl.DataFrame, sweep: str | None, variant: str) -> pl.DataFrame:
    runs = members.filter(variant=variant)
    return runs.filter(sweep=sweep) if sweep else runs.unique("run_id", maintain_order=True)


def costs_in(runs: pl.DataFrame, overhead: str) -> list[str]:
    """A study's `overhead`, and beside it the bytes on the air, if these runs have them."""
    on_air = overhead != AIR and AIR in runs and runs[AIR].count()
    return [overhead, AIR] if on_air else [overhead]


def select(runs: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    kept = [True] * runs.height
    for key, wanted in selection.items() if runs.height else ():
        kept = [
            own and same_value(value, wanted) for own, value in zip(kept, runs[key].to_list(), strict=True)
        ]
    return runs if all(kept) else runs.filter(pl.Series(kept))
