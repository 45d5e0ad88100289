"""A benchmark's figures and its tables in the report, with captions that state its rules."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark.charts import leaderboard_chart, tradeoff_chart
from dcep.analysis.benchmark.contest_outputs import ContestResults
from dcep.analysis.benchmark.contests import Field, fields_of, rule
from dcep.analysis.benchmark.leaderboard import COMMON_DELAY, DELAY, LEAD, RATIO, leaderboard
from dcep.analysis.benchmark.tradeoff import tradeoff
from dcep.analysis.drawing.gallery import Entry
from dcep.analysis.names import key_label, keys_label, number
from dcep.analysis.page import Table, interval
from dcep.analysis.results import Results, remembered
from dcep.analysis.samples import LIFETIME, Events
from dcep.analysis.spec import Benchmark

_COMPARISONS = {
    RATIO: "Overhead ratio",
    LEAD: "Delivery difference",
    DELAY: "Delay difference (s)",
    COMMON_DELAY: "The same, on common events",
}


class BenchmarkResults:
    def __init__(self, results: Results, rules: Benchmark) -> None:
        study, self._margin = results.study, rules.margin
        fields = fields_of(results, rules)
        self._known = results.measures
        self._titles = {name: study.sweeps[name].title or name for name in rules.sweeps}
        delays = None if rules.contestants else results.delays  # a contest must do without the logs
        self._leaderboards = [
            (field, leaderboard(field, rules, study.reference, delays, results.measures)) for field in fields
        ]
        self.contest = ContestResults(results, rules, fields) if rules.contestants else None

    def figures(self) -> Iterator[Entry]:
        yield from self.contest.figures() if self.contest else ()
        for field, data in self._leaderboards:
            section = self._titles[field.sweep]
            caption = _of_leaderboard_figure(data, field, self._margin)
            yield Entry(f"leaderboard_{field.sweep}", leaderboard_chart(data, field, caption), section)
            if self.contest:  # which has one figure of all classes' trade-offs
                continue
            points = tradeoff(field)
            caption = _of_tradeoff(points, field)
            yield Entry(f"tradeoff_{field.sweep}", tradeoff_chart(points, field, caption), section)

    def tables(self) -> Iterator[Table]:
        yield from self.contest.tables() if self.contest else ()
        for field, data in self._leaderboards:
            section = self._titles[field.sweep]
            rules = (
                f" {_of_leaderboard(data, field, self._margin)} The means' own intervals are in the "
                "CSV, uncorrected. In parentheses: from how many cells or seeds, if not from all."
            )
            for board in data.partition_by(field.board_keys) if field.board_keys else [data]:
                label = keys_label({key: board[key][0] for key in field.board_keys}) or "All runs"
                means = board.filter(pl.col("family").is_null())["measure"].unique(maintain_order=True)
                labels = {name: self._known[name].label for name in means}
                yield _table(board, labels, section, f"{label}. Means.{rules}")
                if board["family"].is_not_null().any():
                    note = " A ratio has a † if either side has." * board[shortfall.COLUMN].any()
                    caption = f"{label}. Against {board['reference'][0]}.{note}"
                    made = {name: label for name, label in _COMPARISONS.items() if name in board["measure"]}
                    yield _table(board, made, section, caption)
                rules = ""  # said once for a sweep


@remembered
def benchmark_of(results: Results) -> BenchmarkResults:
    assert results.study.benchmark
    return BenchmarkResults(results, results.study.benchmark)


def _table(board: pl.DataFrame, labels: dict[str, str], section: str, caption: str) -> Table:
    most = board.select(pl.col("cells", "seeds").max()).row(0, named=True)
    rows = []
    for own in board.partition_by("placement"):
        cells = {row["measure"]: _cell(row, most) for row in own.iter_rows(named=True)}
        rows.append([own["rank"][0], own["placement"][0], *(cells.get(name, "reference") for name in labels)])
    return Table(section, caption, ["Rank", "Placement", *labels.values()], rows)


def _cell(row: dict[str, Any], most: dict[str, int]) -> str:
    """On several lines, so that the table fits the page."""
    lacking = ", ".join(
        f"{row[unit]}/{count} {unit}" for unit, count in most.items() if 0 < row[unit] < count
    )
    bounds = interval(row["low"], row["high"]) if row["family"] else ""
    mean = "≥ " * (row["measure"] == LIFETIME and row["high"] == math.inf) + number(row["mean"])
    mean += shortfall.DAGGER * bool(row[shortfall.COLUMN])
    few = row["events"] and Events(row["events"], row["expected"]).remark().strip()
    return "\n".join(filter(None, [mean, bounds, lacking and f"({lacking})", few]))


def _marks(data: pl.DataFrame, sign: str, consequence: str) -> str:
    said = f" {sign} a policy that {shortfall.rule('the best in some cell')}; {consequence}."
    return said * data[shortfall.COLUMN].any()


def _combining(field: Field) -> str:
    if not field.cell_keys:
        return ""
    keys = " and ".join(map(key_label, field.cell_keys)).lower()
    return (
        f" Cells differ in {keys}, and runs that share a seed are one "
        "sample. Overhead and bytes on the air are geometric means over the cells, so that the heaviest does "
        "not dominate; the other means are arithmetic."
    )


def _family(data: pl.DataFrame) -> str:
    family = data["family"].drop_nulls()
    if family.is_empty():
        return "There is one policy, so nothing is compared."
    if data.drop_nulls(["family", "low"]).is_empty():
        return "There are too few seeds for intervals, so no difference is tested."
    return (
        "Comparisons are paired by cell and seed, with simultaneous 95 % intervals: Bonferroni over the "
        f"family of this sweep's {family[0]} comparisons (of overhead, delivery and delay, for each "
        "policy against the reference)."
    )


def _of_leaderboard(data: pl.DataFrame, field: Field, margin: float) -> str:
    return (
        "Ranked by the means, whether or not they differ significantly: first the least overhead among the "
        f"policies whose mean delivery ratio is {rule(margin)}, and so on among the rest. "
        "Oracles, and policies that delivered nothing or lack some runs, have no rank."
        f"{_marks(data, '† marks the costs of', 'it ranks after all others, and never first')}"
        f"{_combining(field)} {_family(data)}"
    )


def _of_leaderboard_figure(data: pl.DataFrame, field: Field, margin: float) -> str:
    return (
        f"{_of_leaderboard(data, field, margin)} The policies stand in that order, and a ratio is crossed if "
        "either side has a †."
        f"{' Common events are those that both delivered.' * (COMMON_DELAY in data['measure'])}"
    )


def _of_tradeoff(data: pl.DataFrame, field: Field) -> str:
    cells, every = data["overhead_cells"], field.runs.n_unique(field.cell_keys) if field.cell_keys else 1
    partial = data.filter(cells > 0, cells < every)["placement"].unique(maintain_order=True)
    return (
        "Means over seeds. A point is non-dominated if no other, in any panel, is as "
        "good in overhead, delivery and delay and better in one, by the means alone. Oracles, and policies "
        "that delivered nothing or lack some runs, take no part in that. Delay is of the events that each "
        f"delivered, so losing slow events looks fast."
        f"{_marks(data, 'A cross marks', 'it takes no part either')}{_combining(field)}"
    ) + (f" Overhead is of only some cells for {', '.join(partial)}." if len(partial) else "")
