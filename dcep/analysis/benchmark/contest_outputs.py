"""A contest's own figures and tables: the standings, the challenge, the ablation, and cost against delay."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from dcep.analysis.benchmark.challenge import ALL, MEASURES, ablation, challenge
from dcep.analysis.benchmark.charts import RATIOS, cost_and_delay_chart, ratios_chart
from dcep.analysis.benchmark.contests import Field
from dcep.analysis.benchmark.standings import standings
from dcep.analysis.benchmark.tradeoff import at_equal_delivery
from dcep.analysis.drawing.gallery import Entry
from dcep.analysis.names import number, sweep_labels, value_label
from dcep.analysis.page import Table, interval
from dcep.analysis.results import RUN_LENGTH, Results
from dcep.analysis.spec import Benchmark

STANDINGS = "The winner of each class"
CHALLENGE = "Against the best baselines"

_BASELINES = {
    "push": "each class's best push-only baseline",
    "any": "each class's best baseline of any kind",
    "cell": "the best baseline of each class and workload",
}
_PAIRED = (
    "Delays are first averaged within each class. "
    "Ratios are geometric means over the cells, with 95 % paired intervals, each on its own; runs that share "
    "a seed are one sample."
)
_CHOSEN = "The baseline is chosen on these same seeds, which favours it."
_LENGTH = "Beacons go on until a run ends, after its last result, so the bytes on the air follow its length."


class ContestResults:
    def __init__(self, results: Results, rules: Benchmark, fields: Sequence[Field]) -> None:
        self._rules, self._fields = rules, fields
        self._titles = sweep_labels(results.study)
        self.challenge = challenge(fields, rules)
        self._ablation = ablation(results, rules)
        self._of_ablation = rules.ablation and results.study.sweeps[rules.ablation.sweep].title

    def figures(self) -> Iterator[Entry]:
        margin = self._rules.margin
        points = pl.concat(
            [at_equal_delivery(field, margin) for field in self._fields], how="diagonal_relaxed"
        )
        caption = (
            f"Cost against delay, of the contestants that deliver within {margin:g} of the class's best. A "
            "line joins those that no other beats in both, by the means. Oracles take no part in that. "
            "The legend names oracles, and whoever is unbeaten in some class. Each panel has its own axes."
        )
        chart = cost_and_delay_chart(points, self._fields[0].overhead, self._titles, caption)
        yield Entry("cost_and_delay", chart, STANDINGS)
        for (name,), own in self.challenge.partition_by("contestant", as_dict=True).items():
            names = {kind: f"Over {text}" for kind, text in _BASELINES.items() if kind in own["against"]}
            caption = f"{value_label(name)} against the baselines. {_PAIRED} {_CHOSEN}"
            scopes = [self._scope(*row) for row in own.select("class", "workload").iter_rows()]
            chart = ratios_chart(own, pl.Series(scopes), names, caption=caption, csv=own)
            yield Entry(f"challenge_{name}", chart, CHALLENGE)
        if (data := self._ablation).height:
            ours, whole = str(self._rules.ours), data.filter(pl.col("class") == ALL, workload=ALL)
            ideas = [name.removeprefix(f"{ours} ") for name in whole["contestant"]]
            names = {ours: f"Over {value_label(ours)} with all its ideas"}
            caption = f"One idea off at a time. The CSV has each class and workload too. {_PAIRED}"
            chart = ratios_chart(
                whole, pl.Series(list(map(_idea_label, ideas))), names, caption=caption, csv=data
            )
            yield Entry("ablation", chart, self._of_ablation or "Ablation")

    def _scope(self, in_class: str, workload: str) -> str:
        if workload != ALL:
            return f"Workload: {value_label(workload)}"
        return "All" if in_class == ALL else f"Class: {value_label(in_class, self._titles)}"

    def tables(self) -> Iterator[Table]:
        yield self.standings_table()
        yield from self.challenge_tables()
        if (data := self._ablation).height:
            caption = f"Against {self._rules.ours} itself, over all classes and workloads. {_PAIRED}"
            groups = data.filter(pl.col("class") == ALL, workload=ALL).partition_by("contestant")
            rows = [[own["contestant"][0], *_cells(own)] for own in groups]
            yield Table(self._of_ablation or "Ablation", caption, ["Contestant", *_COLUMNS], rows)

    def standings_table(self) -> Table:
        rows = [
            [
                *(row[key] for key in ("class", "winner", "outcome", "runner_up")),
                _estimate(row["ratio"], row),
                None if row["regret"] is None else f"{number(100 * row['regret'])} %",
                row["tied"],
            ]
            for row in standings(self._fields, self._rules.margin).iter_rows(named=True)
        ]
        caption = (
            "The winner ranks first over all of a class's workloads. Its win is significant if it surely "
            "beats every rival, by 95 % paired intervals with Bonferroni's correction over the rivals. In a "
            "tie, the regret is the most by which the winner may be dearer than any of the others."
        )
        columns = "Class", "Winner", "Outcome", "Runner-up", "Its overhead ratio", "Regret", "Tied"
        return Table(STANDINGS, caption, columns, rows, wraps=True)

    def challenge_tables(self) -> Iterator[Table]:
        for (name, kind), data in self.challenge.partition_by("contestant", "against", as_dict=True).items():
            rows = [
                [self._scope(*map(str, at)), "" if ";" in own["rival"][0] else own["rival"][0], *_cells(own)]
                for at, own in data.partition_by("class", "workload", as_dict=True).items()
            ]
            caption = f"{name} over {_BASELINES[str(kind)]}. {_PAIRED} {_CHOSEN} {_LENGTH}"
            yield Table(CHALLENGE, caption, ["Runs", "Baseline", *_COLUMNS], rows, folded=kind == "cell")


_COLUMNS = ["Ratio of run length" if name == RUN_LENGTH else RATIOS[name].label for name in MEASURES]


def _idea_label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _estimate(value: float | None, row: dict[str, Any]) -> str:
    return f"{number(value)}\n{interval(row['low'], row['high'])}".strip()


def _cells(scope: pl.DataFrame) -> list[str]:
    """From a row for each of MEASURES."""
    return [
        _estimate(row["mean"], row) + f"\nless in {row['seeds_behind']} seeds" * bool(row["seeds_behind"])
        for row in scope.iter_rows(named=True)
    ]
