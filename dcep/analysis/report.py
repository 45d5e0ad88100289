"""A study's report: its answer, what went wrong, its verdicts, its explorer, and its tables of numbers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import polars as pl

from dcep.analysis import headline, problems, shortfall
from dcep.analysis.applications import CONTINUOUS, FIRST, OWN, PROXIMITY, RANGES, TITLES, is_mixed
from dcep.analysis.benchmark.outputs import benchmark_of
from dcep.analysis.claims import every_case, judge, underdelivering
from dcep.analysis.explorer.points import Overrides, explorable
from dcep.analysis.losses import Losses
from dcep.analysis.measures import OF_PROXIMITIES, OF_RANGES, Measures, plugged_in
from dcep.analysis.names import key_label, keys_label, number, value_label
from dcep.analysis.oracles import marked
from dcep.analysis.page import BEST, MAX_TABLE_ROWS, NUMBERS, OF_CLAIMS, Table, facts_of, interval, write_page
from dcep.analysis.problems import LOSS_COLUMNS, loss_cells
from dcep.analysis.results import Results, costs_in
from dcep.analysis.samples import at_least, events_of, mean_of
from dcep.analysis.spec import BASELINE
from dcep.analysis.summaries import deliveries
from dcep.analysis.verdicts import EXPLAINED

MAX_NAMED_WINNERS = 4  # and half as many for each of several sweeps


def write_report(results: Results, repeating: Overrides) -> None:
    study = results.study
    boards = benchmark_of(results).tables() if study.benchmark else ()
    summaries = [
        _summary(own, name)
        for name in study.sweeps
        for own in [results] * (name not in study.contested) + results.by_application(name)
    ]
    claims, losses, standings = judge(results), Losses(results), headline.standings(results)
    if not standings and summaries:  # the means are then the answer
        first = summaries.pop(0)
        summaries.insert(0, first._replace(section=BEST, folded=len(first.rows) > headline.MAX_CASES))
    write_page(
        results.folder,
        study.model_dump(),
        claims,
        tables=[
            *_of_standings(results, standings),
            *problems.by_policy(results, losses),
            *boards,
            *_of_claims(results, losses, claims),
            *summaries,
            *_of_sweeps(results, losses),
            *_endings(results),
        ],
        facts=facts_of(results),
        notes=list(problems.notes(results)),
        variants={variant.title: judge(results, name) for name, variant in study.variants.items()},
        failures=problems.failures(results),
        answers=[_answer(results, each) for each in standings] or [("", _unranked(results))],
        rule=headline.rule(results) if standings else "",
        trouble=problems.in_brief(results),
        explorer=explorable(results, repeating),
    )


def _title(results: Results, sweep: str) -> str:
    several = len(results.study.sweeps) > 1
    return results.titled(results.study.sweeps[sweep].title or (sweep if several else "All runs"))


def _answer(results: Results, standing: headline.Standing) -> tuple[str, str]:
    """A sweep's title if there are several, and its outcome in a few sentences."""
    title = _title(results, standing.sweep) if len(results.study.sweeps) > 1 else ""
    if len(standing.cases) == 1:
        return title, standing.cases[0].sentence(value_label)
    won, most = headline.wins(standing.cases), MAX_NAMED_WINNERS // (2 if title else 1)
    said = [_won(own, standing.cases) for own in won[:most]]
    if rest := sum(map(len, won[most:])):
        said.append(f"Others are best in {rest:,}.")
    if len(standing.overall) == 1 and standing.overall[0].best:
        said.append(f"Over all cases, {standing.overall[0].sentence(value_label)}")
    return title, " ".join(said)


def _unranked(results: Results) -> str:
    runs = results.runs()
    if runs["placement"].n_unique() > 1 and not runs["delivery_ratio"].count():
        return "No event was expected in any run, so no policy is ranked."
    return "No policies are compared here, so none is ranked."


def _won(own: Sequence[headline.Outcome], cases: Sequence[headline.Outcome]) -> str:
    """With the values that all of its cases have, unless every case has them."""
    best = own[0].best
    common = {
        key: value
        for key, value in own[0].keys.items()
        if all(each.keys[key] == value for each in own) and any(each.keys[key] != value for each in cases)
    }
    where = f"{len(own):,} of {len(cases):,} cases"
    where += f" ({'all with ' * (len(own) > 1)}{keys_label(common)})" * bool(keys_label(common))
    if len(best) != 1:
        who = (
            f"{' and '.join(map(value_label, best))} are equally good"
            if best
            else "No policy delivers enough"
        )
        return f"{who} in {where}."
    surely = sum(each.significant == headline.YES for each in own)
    return f"{value_label(best[0])} is best in {where}, significantly in {surely or 'none'}."


def _of_standings(results: Results, standings: Sequence[headline.Standing]) -> Iterator[Table]:
    many = sum(len(each.cases) for each in standings) > headline.MAX_CASES
    many |= len(standings) == 1 and bool(standings[0].by_value)
    if many and any(each.overall for each in standings):
        yield _overview(results, standings)
    for standing in standings:
        keys, shown = list(standing.cases[0].keys), [*standing.overall, *standing.cases[:MAX_TABLE_ROWS]]
        rows = [
            [
                *(value_label(each.keys[key]) if key in each.keys else "all" for key in keys),
                *each.cells(value_label).values(),
            ]
            for each in shown
        ]
        caption = f"{_title(results, standing.sweep)}: the best policy in each case."
        caption += " A row with “all” combines them, overhead as a geometric mean." * bool(standing.overall)
        caption += _cut(min(len(standing.cases), MAX_TABLE_ROWS), len(standing.cases))
        columns = [*map(key_label, keys), *map(str.capitalize, shown[0].cells())]
        yield Table(BEST, caption, columns, rows, wraps=True, folded=many)


def _overview(results: Results, standings: Sequence[headline.Standing]) -> Table:
    rows, several = [], len(results.study.sweeps) > 1
    for own in standings:
        for each in headline.summed_up(own, standings):
            name = ", ".join(filter(None, [value_label(own.sweep) * several, keys_label(each.keys)]))
            cases, (best, *cells) = own.within(each), each.cells(value_label).values()
            won = sum(bool({*case.best} & {*each.best}) for case in cases)
            rows.append([name or "All", best, f"{won:,} / {len(cases):,}" if each.best else "–", *cells])
    best, *others = map(str.capitalize, standings[0].cases[0].cells())
    caption = "The best policy over several cases, with overhead as a geometric mean."
    return Table(BEST, caption, ["Cases", best, "Cases won", *others], rows[:MAX_TABLE_ROWS], wraps=True)


def _cut(shown: int, rows: int) -> str:
    return f" The first {shown} of {rows:,} rows." * (shown < rows)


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
        [*map(value_label, runs.select(keys).row(0)), *cells(runs, row)]
        for row, runs in enumerate(groups[:MAX_TABLE_ROWS])
    ]
    caption = f"{_title(results, sweep)}: {caption}{_cut(len(rows), len(groups))}"
    return Table(NUMBERS, caption, [*map(key_label, keys), *columns], rows, folded=True)


def _of_sweeps(whole: Results, losses: Losses) -> Iterator[Table]:
    caption = "losses by cause, as mean shares of the expected events."
    for sweep in whole.study.sweeps:
        for results in whole.by_application(sweep) or [whole]:
            if losses.shares(results.runs(sweep), "cause"):
                table = _by_keys(
                    results, sweep, caption, LOSS_COLUMNS, lambda runs, _: loss_cells(losses, runs)
                )
                yield table._replace(wraps=True)


def _of_claims(results: Results, losses: Losses, claims: pl.DataFrame) -> Iterator[Table]:
    """Each has its claim's text as its anchor."""
    every = ((claim, case) for claim, own in every_case(results, BASELINE) for case in own)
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
                *loss_cells(losses, _as_measured(results, runs, claim.metric)),
            ]
            for selection, runs, short in zip(claim.selections(), groups, shorts, strict=True)
        ]
        caption = f"{case.text}{f', at {cell}' if cell else ''}: {verdict.replace('_', ' ')}."
        caption += f"{shortfall.DAGGER} {shortfall.rule('the best row')}." * any(shorts)
        columns = ["Runs with", *(results.measures[measure].label for measure in measures), *LOSS_COLUMNS]
        yield Table(OF_CLAIMS, caption, columns, rows, wraps=True, anchor=case.text)


def _as_measured(results: Results, runs: pl.DataFrame, metric: str) -> pl.DataFrame:
    """With the metrics of the application that this one is of."""
    application = RANGES if metric in OF_RANGES else PROXIMITY if metric in OF_PROXIMITIES else None
    if not application or not is_mixed(runs).any():
        return runs
    return results.of(application).finished().join(runs, on="run_id", how="semi")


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
    """On two lines, so that the table fits the page."""
    estimate, events = mean_of(runs, measure, known), events_of(runs, measure)
    mean = at_least(estimate, measure) + number(estimate.value)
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
        yield Table(NUMBERS, f"{caption}, summed over the runs.", wide.columns, wide.rows(), folded=True)
