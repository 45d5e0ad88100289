"""Which policy is best where, by how much, and whether that is significant. The rule is the benchmark's."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark.contests import Contest, Field, underdelivering
from dcep.analysis.benchmark.winners import delivery_lead, overhead_ratio, unbeaten, win_among
from dcep.analysis.names import number
from dcep.analysis.oracles import oracle_runs
from dcep.analysis.results import Results, remembered
from dcep.analysis.samples import mean_of
from dcep.analysis.spec import CONTESTANT, Benchmark
from dcep.analysis.statistics import Estimate
from dcep.analysis.tables import with_interval
from dcep.analysis.wording import text_of

MAX_CASES = 40  # with more, the plain table has only the rows that combine them
FEW_CASES = 12  # more are summed up by the values of their keys, in as many rows at most

YES, ALONE, NO = "yes", "on its own", "no"
UNTESTED, UNOPPOSED, NOBODY = "untested", "unopposed", "nobody"
_SURENESS = {
    YES: "That is significant",
    ALONE: "That is significant on its own",
    NO: "That is not significant",
    UNTESTED: "One seed cannot tell whether that is chance",
}
_NOTHING = Estimate(None, None, None, 0)

Row = tuple[dict[str, str], dict[str, str]]  # keys, and the other cells


class Outcome(NamedTuple):
    keys: dict[str, Any]
    significant: str
    best: Sequence[str] = ()  # several have equal means
    delivery: float | None = None
    rival: str | None = None  # the runner-up
    rival_falls_short: bool = False
    overhead_ratio: Estimate = _NOTHING  # of the best to the rival
    delivery_lead: Estimate = _NOTHING

    def cells(self, label: Callable[[str], str] = str) -> dict[str, str]:
        ratio, lead = self.overhead_ratio, self.delivery_lead
        return {
            "best": " = ".join(map(label, self.best)) or NOBODY,
            "delivers": "–" if self.delivery is None else _percent(self.delivery),
            "against": label(self.rival) + shortfall.DAGGER * self.rival_falls_short if self.rival else "–",
            "overhead, %": _signed([None if each is None else 100 * (each - 1) for each in ratio[:3]]),
            "delivery, points": _signed([None if each is None else 100 * each for each in lead[:3]]),
            "significant": self.significant if self.best else "–",
        }

    def sentence(self, label: Callable[[str], str]) -> str:
        if not self.best:
            return "No policy delivers enough to be best."
        if self.best[1:]:
            return f"{' and '.join(map(label, self.best))} are best, with the very same means."
        best = label(self.best[0])
        if self.rival is None:
            return f"{best} is best, but has no rival: oracles and policies that lack runs do not compete."
        ratio, lead = self.overhead_ratio.value, self.delivery_lead.value
        gaps = [
            _gap(None if ratio is None else 100 * (ratio - 1), "%", "overhead"),
            _gap(None if lead is None else 100 * lead, "points", "delivery"),
        ]
        by = f": against {label(self.rival)}, it has {' and '.join(filter(None, gaps))}" * any(gaps)
        return f"{best} is best{by}. {_SURENESS[self.significant]}."


def _gap(value: float | None, unit: str, measure: str) -> str:
    if not value:
        return "" if value is None else f"the same {measure}"
    return f"{number(float(f'{abs(value):.2g}'))} {unit} {'more' if value > 0 else 'less'} {measure}"


def _percent(share: float) -> str:
    """Only all is 100 %."""
    return "> 99.9 %" if 0.9995 <= share < 1 else f"{100 * share:.1f} %"


def _signed(parts: Sequence[float | None]) -> str:
    value, low, high = (
        "–" if part is None else f"{part:+,.{int(abs(part) < 10)}f}".replace("-", "−").replace("inf", "∞")
        for part in parts
    )
    value = "0.0" if value[1:] == "0.0" else value
    return value if parts[1] is None else f"{value} [{low}, {high}]"


class Standing(NamedTuple):
    """Of a sweep that sets policies against each other."""

    sweep: str
    cases: list[Outcome]
    overall: list[Outcome]  # each combines the cases of one leaderboard; none if that has one case
    by_value: list[Outcome]  # each combines those with one value of one key; none if there are few

    def within(self, combined: Outcome) -> list[Outcome]:
        return [case for case in self.cases if combined.keys.items() <= case.keys.items()]


def wins(cases: Sequence[Outcome]) -> list[list[Outcome]]:
    """The cases of each winner, those of the most successful first."""
    won = defaultdict(list)
    for each in cases:
        won[tuple(each.best)].append(each)
    return sorted(won.values(), key=len, reverse=True)


def margin_of(results: Results) -> float:
    margin: float = Benchmark.model_fields["margin"].default
    return results.study.benchmark.margin if results.study.benchmark else margin


def rule(results: Results) -> str:
    """What a reader needs to understand the table."""
    overhead = results.measures[results.study.overhead].label
    return (
        f"Best is the least {overhead[0].lower()}{overhead[1:]} among the policies that deliver within "
        f"{100 * margin_of(results):g} points of the most. It is never an oracle, or one that "
        f"{shortfall.rule('the most')} ({shortfall.DAGGER.strip()}). Differences are from the runner-up on "
        "the same seeds, with 95 % intervals that are corrected for a row's comparisons. A win is "
        "significant if it holds against every rival when corrected for all of the sweep's cases too, and "
        f"“{ALONE}” if it holds only without that."
    )


@remembered
def standings(results: Results) -> list[Standing]:
    contested = (field for field in _fields(results) if any(each.candidates[1:] for each in field.cells()))
    return [standing(field, margin_of(results)) for field in contested]


def standing(field: Field, margin: float) -> Standing:
    cells, delivering = field.cells(), _where_delivered(field)
    boards = delivering.boards()
    groups = (
        cells,
        boards if len(boards) < len(cells) else [],
        _by_value(delivering, len(cells)) if len(boards) == 1 and len(cells) > FEW_CASES else [],
    )
    return Standing(field.sweep, *([outcome(each, margin, len(own)) for each in own] for own in groups))


def _by_value(field: Field, cases: int) -> list[Contest]:
    """Of the first keys that there is room for."""
    found: list[Contest] = []
    for key in field.cell_keys:
        if 1 < field.runs[key].n_unique() <= min(FEW_CASES - len(found), cases - 1):
            others = [each for each in field.cell_keys if each != key]
            found += field._replace(board_keys=[key], cell_keys=others).boards()
    return found


def _where_delivered(field: Field) -> Field:
    """Without the overhead of cases in which nothing arrives, where the cheapest is who tried least."""
    oracles = oracle_runs(field.runs)["run_id"].implode()
    honest = pl.col("delivery_ratio").filter(~pl.col("run_id").is_in(oracles)).max()
    keys = [*field.cell_keys, *field.board_keys]
    hopeless = (honest.over(keys) if keys else honest).eq_missing(0)
    return field._replace(runs=field.runs.with_columns(pl.when(~hopeless).then(field.overhead)))


def _fields(results: Results) -> Iterator[Field]:
    study = results.study
    for name in study.sweeps:
        runs, swept, series = results.runs(name), results.swept(name), results.series(name)
        if series == "mobile_query":  # its way of switching is its policy
            runs, swept = runs.with_columns(placement=series), [key for key in swept if key != series]
        elif series not in ("placement", CONTESTANT):
            continue
        if name in study.contested and name not in study.benchmarked:  # an ablation has tables of its own
            continue
        by = study.benchmark.by if study.benchmark and name in study.benchmarked else None
        runs = runs.drop_nulls(series)
        if runs["delivery_ratio"].count():
            yield Field.of(name, runs, swept, by, study.overhead)


def outcome(contest: Contest, margin: float, rows: int) -> Outcome:
    """It is one of so many `rows`, in any of which chance may make a winner."""
    win = win_among(contest.candidates, margin)
    if not win.best:
        return Outcome(contest.keys, NOBODY)
    winner, names = win.best[0], [each.name for each in win.best]
    if not win.others:
        return Outcome(contest.keys, UNOPPOSED, names, winner.mean_delivery)
    rival, significant = win.others[0], NO if win.tested else UNTESTED
    if win.outcome == "significant":
        significant = ALONE if unbeaten(win, margin, rows) else YES
    return Outcome(
        contest.keys,
        significant,
        names,
        winner.mean_delivery,
        rival.name,
        rival in underdelivering(contest.candidates),
        overhead_ratio(winner, rival, win.family),
        delivery_lead(winner, rival, win.family),
    )


def headline(results: Results) -> pl.DataFrame:
    """All text, for `format_table`. Where no policies are compared, it has the main means instead."""
    found = standings(results)
    few = sum(len(each.cases) for each in found) <= MAX_CASES
    rows = [row for each in found for row in (_cases(each) if few else _combined(each, found))]
    if not found:
        rows = list(islice(_means(results), MAX_CASES + 1))
    keys, cells = (pl.DataFrame([row[side] for row in rows], infer_schema_length=None) for side in (0, 1))
    table = keys.hstack(cells).drop(["sweep"] * (len(results.study.sweeps) == 1), strict=False)
    if table.height > MAX_CASES and not (found and few):
        return pl.concat([table.head(MAX_CASES), pl.DataFrame([dict.fromkeys(table.columns, "…")])])
    return table


def _keys(sweep: str, keys: dict[str, Any]) -> dict[str, str]:
    return {"sweep": sweep} | {key: text_of(value) for key, value in keys.items()}


def _cases(own: Standing) -> Iterator[Row]:
    """A row that combines cases has `all` for their keys."""
    combined = dict.fromkeys(own.cases[0].keys, "all")
    for each in *own.cases, *own.overall:
        yield _keys(own.sweep, combined | each.keys), each.cells()


def summed_up(own: Standing, every: Sequence[Standing]) -> list[Outcome]:
    """Beside other sweeps, there is no room for its keys' values."""
    return [*(own.overall or own.cases), *own.by_value * (len(every) == 1)]


def _combined(own: Standing, every: Sequence[Standing]) -> Iterator[Row]:
    shown = summed_up(own, every)
    keys = {key: "all" for each in shown for key in each.keys}
    for each in shown:
        won = wins(cases := own.within(each))[0]
        most = f"{won[0].cells()['best']}, {len(won)} of {len(cases)}"
        yield _keys(own.sweep, keys | each.keys), each.cells() | {"most cases": most}


def _means(results: Results) -> Iterator[Row]:
    for sweep in results.study.sweeps:
        runs, keys = results.runs(sweep), results.swept(sweep)
        measures = dict.fromkeys(("delivery_ratio", results.study.overhead, "delay_mean_s"))
        for own in runs.partition_by(keys) if keys else [runs] * (runs.height > 0):
            means = {name: with_interval(*mean_of(own, name, results.measures)[:3]) for name in measures}
            yield _keys(sweep, {key: own[key][0] for key in keys}), means
