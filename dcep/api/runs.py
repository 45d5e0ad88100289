"""`dcep.run`, and its result."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from dcep.analysis.tables import cell
from dcep.api import display
from dcep.api.display import Explanation, Page
from dcep.api.findings import as_rows, findings
from dcep.api.kept import Chunks, Held, KeptRun, copy_run
from dcep.api.parts import Part, Passed
from dcep.api.values import Overrides, run_values
from dcep.archive.runfile import opened_run
from dcep.archive.runlog import RunLog
from dcep.archive.schema import RUN_TABLES
from dcep.archive.windows import WINDOWS
from dcep.core.sources import notice_inputs
from dcep.errors import InputError, warn
from dcep.locations import CACHE
from dcep.study.overrides import as_overrides
from dcep.study.reading import logged_run
from dcep.study.single import check_replaceable, plan_run

_MAIN = ("expected", "delivery_ratio", "delay_mean_s", "overhead_messages", "overhead_bytes")


def run(
    overrides: Overrides = (), out: str | os.PathLike[str] | None = None, *, parts: Iterable[Part] = ()
) -> "Result":
    """Simulates one run, unless the working directory's run cache has it. Bad input raises InputError.

    `overrides` are the words of `dcep run`, or a dict, where a group's value may be a class or instance.
    `parts` are further classes, such as metrics and those that a query names. `out` keeps the archive.
    """
    passed = Passed(parts)
    values = run_values(overrides, passed)
    with passed.offered():
        if notice_inputs((plan := plan_run(values)).inputs):
            plan = plan_run(values)
        kept = KeptRun(plan)
        if out is not None:
            check_replaceable(Path(out))
        warn(plan.warnings)
        if kept.run.is_cached(CACHE):
            copy_run(kept.run.file(CACHE), kept.file)
            result, uncached = Result(kept), []
        else:
            fresh = kept.simulate()
            uncached = list(passed.uncovered(plan.sources)) or _store(kept)
            result = Result(kept, fresh)
        if out is not None:
            kept.write(Path(out))
        if any(passed.uncovered(plan.metrics)):
            _ = kept.archive  # later, its source would not give the same values
    kept.drop_classes()
    result.warnings += [f"this run is not cached. {why}." for why in uncached]
    warn(result.warnings[len(plan.warnings) :])
    return result


def _store(kept: KeptRun) -> list[str]:
    """Or says why not."""
    try:
        copy_run(kept.file, kept.run.file(CACHE))
    except OSError as error:
        return [f"{CACHE}: {error.strerror}"]
    return []


class Result:
    """One run. As a path, it is a temporary archive, so `dcep.read` and the commands take it."""

    run_id: str
    digest: str  # of all its rows
    config: dict[str, Any]
    metrics: dict[str, Any]  # as `dcep run --json` prints them
    warnings: list[str]
    cached: bool  # whether it was simulated before
    cpu_s: float  # that simulating it took, then or now

    def __init__(self, kept: KeptRun, fresh: Chunks | None = None) -> None:
        self._kept, self.cached = kept, fresh is None
        self.run_id, self.config = kept.run.id, json.loads(kept.run.config)
        with opened_run(kept.file, kept.run.file(CACHE)) as file:
            self.digest, self.cpu_s = file.summary.digest, file.summary.cpu_s
            log = Held(kept.plan, file, fresh) if kept.is_small else kept.archive
            warnings = (
                [*kept.plan.warnings, *log.measure()] if isinstance(log, Held) else log.manifest["warnings"]
            )
            self._measured = log.summary("metrics")
            self.metrics, more = findings(log)
        self.warnings = [*warnings, *more]

    def table(self, name: str) -> pl.LazyFrame:
        """One of its archive's, such as "messages"."""
        if name == "metrics":
            return self._measured.lazy()
        if name in (*RUN_TABLES, "query_metrics") and self._kept.is_small:
            with opened_run(self._kept.file) as file:
                held = Held(self._kept.plan, file)
                if not held.rows(WINDOWS):  # which only an archive spells out
                    return held.table(name).clone()
        with self._by_its_id():
            return self._kept.archive.table(name)

    def explain(self, every: bool = False) -> Explanation:
        """The cause of each missed, false and repeated event. The text has one per cause, or `every` one."""
        from dcep.analysis.explanation import misses

        explanations = misses.explain(self._log())
        explanation = Explanation(misses.as_text(explanations, None if every else 1))
        for table in misses.Explanation._fields:
            own = (
                getattr(each, table).with_columns(application=pl.lit(name))
                for name, each in explanations.items()
            )
            setattr(explanation, table, pl.concat(own, how="diagonal_relaxed"))
        return explanation

    def replay(self, beside: "Result | None" = None) -> Page:
        """The page of `dcep view`, of this run alone or `beside` another."""
        from dcep.analysis.replay.page import page, replay
        from dcep.analysis.replay.thinning import Limits

        return Page(page(replay([each._log() for each in (self, beside) if each], Limits())))

    def _log(self) -> RunLog:
        with self._by_its_id():
            return logged_run(self._kept.archive, None)

    @contextmanager
    def _by_its_id(self) -> Iterator[None]:
        """A temporary folder's name would mean nothing in an error."""
        try:
            yield
        except InputError as error:
            raise InputError(str(error).replace(os.fspath(self), f"run {self.run_id}")) from None

    def __fspath__(self) -> str:
        return str(self._kept.archive.source)

    @property
    def _overrides(self) -> str:
        return shlex.join(as_overrides(self._kept.plan.points[0]))

    def _main(self) -> dict[str, str]:
        main = _MAIN[3:] if self.metrics["expected"] is None else _MAIN  # without a ground truth
        names = ("placement", *main, *(source.kind for source in self._kept.plan.metrics))
        return {name: cell(self.metrics[name]) for name in names if name in self.metrics}

    def __repr__(self) -> str:
        return f"<Result {self.run_id}: {', '.join(map('='.join, self._main().items()))}>"

    def _repr_html_(self) -> str:
        try:
            replay = self.replay()._repr_html_()
        except InputError as error:
            replay = display.notes([f"There is no replay: {error}"])
        return display.card(
            f"Run {self.run_id}",
            self._overrides,
            display.table([list(self._main()), list(self._main().values())]),
            display.folded("All metrics", display.table(as_rows(self.metrics), headed=False)),
            display.notes(f"Warning: {text}" for text in self.warnings),
            replay,
        )
