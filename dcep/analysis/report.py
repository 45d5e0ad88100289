"""A study's report: its notes, and its tables of numbers and of losses by cause."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.applications import CONTINUOUS, FIRST, OWN, PROXIMITY, RANGES, TITLES, is_mixed
from dcep.analysis.benchmark.outputs import BenchmarkResults
from dcep.analysis.claims import cases, judge, underdelivering, unjudged
from dcep.analysis.diagnostics import STAYED, notes_on, reasons, stalls, stays
from dcep.analysis.explanation.causes import CAUSES
from dcep.analysis.losses import SECTION, Losses
from dcep.analysis.measures import OF_PROXIMITIES, OF_RANGES, Measures, plugged_in
from dcep.analysis.names import number
from dcep.analysis.oracles import marked
from dcep.analysis.page import MAX_TABLE_ROWS, Table, facts_of, interval, write_page
from dcep.analysis.results import Results, costs_in, notes_on_failures
from dcep.analysis.samples import events_of, mean_of
from dcep.analysis.spec import BASELINE, TABLE
from dcep.analysis.summaries import deliveries
from dcep.analysis.verdicts import EXPLAINED
from dcep.errors import first_warnings

OF_CLAIMS = "Evidence on the claims that were not reproduced"

_COLUMNS = ("Runs", "Missed (%)", "By cause", "By what set it off", "Run that missed most")
_HINT = "The commands dcep explain and dcep view take a run's id."


def _by_keys(
    results: Results,
    sweep: str,
    caption: str,
    columns: Sequence[str],
    cells: Callable[[pl.DataFrame, int], Sequence[Any]],
) -> Table:
    """A row for each group of a sweep's runs. `cells` is given its runs and its number."""
    keys = results.keys(sweep)
    groups = marked(results.runs(sweep), results.oracles).partition_by(keys)
    rows = [
        [*map(str, runs.select(keys).row(0)), *cells(runs, row)]
        for row, runs in enumerate(groups[:MAX_TABLE_ROWS])
    ]
    title = results.titled(results.study.sweeps[sweep].title or "All runs")
    cut = f" The first {len(rows)} of {len(groups):,} rows." * (len(rows) < len(groups))
    return Table("Numbers", f"{title}: {caption}{cut}", [*keys, *columns], rows)


class LossTables:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._losses = Losses(results)

    def of_sweeps(self) -> Iterator[Table]:
        whole, caption = self._results, f"mean shares of the expected events. {_HINT}"
        for sweep in whole.study.sweeps:
            for results in whole.by_application(sweep) or [whole]:
                if self._losses.shares(results.runs(sweep), "cause"):
                    table = _by_keys(results, sweep, caption, _COLUMNS, lambda runs, _: self._cells(runs))
                    yield table._replace(section=SECTION, wraps=True, folded=len(whole.study.sweeps) > 1)

    def of_claims(self, claims: pl.DataFrame) -> Iterator[Table]:
        """Each has its claim's text as its anchor."""
        results = self._results
        every = ((claim, case) for claim in results.study.claims for case in cases(results, claim, BASELINE))
        for (claim, case), (verdict, cell) in zip(
            every, claims["verdict", "cell"].rows(), strict=False
        ):  # targets follow
            if verdict not in EXPLAINED:
                continue
            groups, measures = case.cells[cell or ""], dict.fromkeys([claim.metric, "retransmissions"])
            shorts = underdelivering(groups)
            rows = [
                [
                    _label(selection),
                    *(_cell(runs, measure, short, results.measures) for measure in measures),
                    *self._cells(self._as_measured(runs, claim.metric)),
                ]
                for selection, runs, short in zip(claim.selections(), groups, shorts, strict=True)
            ]
            caption = f"{case.text}{f', at {cell}' if cell else ''}: {verdict.replace('_', ' ')}."
            caption += f"{shortfall.DAGGER} {shortfall.rule('the best row')}." * any(shorts)
            columns = ["Runs with", *(results.measures[measure].label for measure in measures), *_COLUMNS]
            yield Table(OF_CLAIMS, caption, columns, rows, wraps=True, anchor=case.text)

    def _as_measured(self, runs: pl.DataFrame, metric: str) -> pl.DataFrame:
        """With the metrics of the application that this one is of."""
        application = RANGES if metric in OF_RANGES else PROXIMITY if metric in OF_PROXIMITIES else None
        if not application or not is_mixed(runs).any():
            return runs
        return self._results.of(application).finished().join(runs, on="run_id", how="semi")

    def _cells(self, runs: pl.DataFrame) -> Sequence[Any]:
        missed = {
            id: 1 - ratio for id, ratio in runs.select("run_id", "delivery_ratio").drop_nulls().iter_rows()
        }
        if not missed:
            return runs.height, None, None, None, None
        worst = max(missed, key=missed.__getitem__)
        lists = (_listed(self._losses.shares(runs, by)) for by in ("cause", "root_cause"))
        return runs.height, 100 * fmean(missed.values()), *lists, worst if missed[worst] else None


def _listed(shares: dict[str, float] | None) -> str | None:
    if shares is None:
        return "not logged"
    return (
        "\n".join(f"{number(100 * share)} %: {CAUSES.get(cause, cause)}" for cause, share in shares.items())
        or None
    )


def _label(selection: dict[str, Any]) -> str:
    return "\n".join(f"{key}={value}" for key, value in selection.items()) or "any keys"


_MEASURES = {  # after delivery and the costs, by application
    CONTINUOUS: ("delay_mean_s", "retransmissions", "deployed", "duplicates"),
    PROXIMITY: ("cost_per_event", "delay_mean_s", "discovery_cost", "coverage"),
    RANGES: ("first_result_s", "answered_share", "precision", "recall", "retransmissions"),
    OWN: ("application_bytes", "records"),
}
_RESENT = (
    "A resent copy counts once here, as it leaves its origin, and in the overhead on each of its hops. "
    "Link-layer retries count only on the air."
)


def write_report(results: Results) -> None:
    study = results.study
    boards = BenchmarkResults(results, study.benchmark).tables() if study.benchmark else ()
    summaries = (
        _summary(own, name)
        for name in study.sweeps
        for own in [results] * (name not in study.contested) + results.by_application(name)
    )
    claims, losses = judge(results), LossTables(results)
    write_page(
        results.folder,
        study.model_dump(),
        claims,
        tables=[*boards, *losses.of_sweeps(), *losses.of_claims(claims), *summaries, *_endings(results)],
        facts=facts_of(results),
        notes=[*first_warnings(results.manifest["warnings"]), *_notes(results)],
        variants={variant.title: judge(results, name) for name, variant in study.variants.items()},
        failures=_failures(results),
    )


def _failures(results: Results) -> Table | None:
    failed = results.failed.unique("run_id", maintain_order=True)
    if failed.is_empty():
        return None
    rows = failed.select("error", "command").head(MAX_TABLE_ROWS).rows()
    cut = f" The first {len(rows)} are listed." * (len(rows) < failed.height)
    caption = " ".join(notes_on_failures(results)) + cut
    return Table("Failed runs", caption, ["Error", "Command that repeats it"], rows, wraps=True)


def _notes(results: Results) -> Iterator[str]:
    """What a reader must know before trusting the numbers."""
    runs = results.runs()
    if left_out := unjudged(results):
        claims = results.study.claims
        tabled = ", or no value in its table" * any(each.published == TABLE for each in claims)
        yield f"{left_out} of the study's {len(claims)} claims have no runs to judge by{tabled}."
    if runs["seed"].n_unique() == 1:
        yield "There is one seed, so there are no intervals. Add, for instance, seed=range(1,11)."
    yield from notes_on(runs)
    if results.manifest["tables"]["traffic"]["rows"]:
        yield (
            "With log.level=metrics no hop was logged, so causes do not tell the network's faults apart, and "
            "proximity events have none. For any run, dcep explain gives the command that repeats it in full."
        )
    for reason, count in reasons(results, runs).most_common():
        yield f"In {count:,} of the runs that delivered nothing, {reason}."
    for policy, count in stays(results, runs).items():
        yield f"In {count:,} of its runs, {policy} {STAYED}; those runs say little of how it places."
    if stalled := stalls(results, runs):
        run_id, stall = next(iter(stalled.items()))
        yield (
            f"{len(stalled):,} of the runs ended while events waited for a silent input; the table stalls "
            f"has them all. Run {run_id} ended with {stall}."
        )


def _summary(results: Results, sweep: str) -> Table:
    runs, keys = results.runs(sweep), results.keys(sweep)
    costs = costs_in(runs, results.study.overhead)
    application = next((name for name in TITLES if name in runs[FIRST]), CONTINUOUS)
    plugged = [name for name in plugged_in(results.measures) if name in runs and runs[name].count()]
    delivery = ["delivery_ratio"] * (application != OWN)
    measures = list(dict.fromkeys([*delivery, *costs, *plugged, *_MEASURES[application]]))
    shorts = shortfall.in_any_panel(deliveries(runs, keys), keys[:-1])[:MAX_TABLE_ROWS]
    caption = "means over seeds, with 95 % intervals, and n where some had no value."
    caption += f" {_RESENT}" * ("retransmissions" in measures)
    caption += f" {shortfall.table_note(keys[-1])}" * any(shorts)
    columns = [results.measures[measure].label for measure in measures]
    return _by_keys(
        results,
        sweep,
        caption,
        columns,
        lambda own, row: [_cell(own, name, shorts[row], results.measures) for name in measures],
    )


def _cell(runs: pl.DataFrame, measure: str, short: bool, known: Measures) -> str:
    """On two lines, so that the table fits the page. Only censored values leave an interval without end."""
    estimate, events = mean_of(runs, measure, known), events_of(runs, measure)
    mean = "≥ " * (estimate.high == math.inf) + number(estimate.value)
    mean += shortfall.DAGGER * (short and known[measure].cost and bool(estimate.seeds))
    mean += f" n={estimate.seeds}" * (0 < estimate.seeds < runs["seed"].n_unique())
    lines = mean, interval(estimate.low, estimate.high), events.remark().strip() if events else ""
    return "\n".join(filter(None, lines))


def _endings(results: Results) -> Iterator[Table]:
    hops = results.table("messages").filter(~pl.col("kind").is_in(["beacon", "summary"]))
    yield from _tally(results, hops, "outcome", "How the middleware's hops ended")
    if "carried" in results.names:
        yield from _tally(
            results, results.table("carried"), "cause", "What became of the copies that nodes carried"
        )


def _tally(results: Results, rows: pl.LazyFrame, column: str, caption: str) -> Iterator[Table]:
    """None if there are no rows, as with log.level=metrics."""
    named = marked(results.runs(), results.oracles)
    runs = named.select("run_id", placement=pl.coalesce("placement", pl.lit("none"))).lazy()
    per_run = rows.group_by("run_id", column).len().join(runs, on="run_id")
    counts = (
        per_run.group_by("placement", column)
        .agg(pl.col("len").cast(pl.Int64).sum())
        .collect(engine="streaming")
    )
    if counts.height:
        wide = (
            counts.sort(column).pivot(column, index="placement", values="len").fill_null(0).sort("placement")
        )
        yield Table("Numbers", f"{caption}, summed over the runs.", wide.columns, wide.rows())
