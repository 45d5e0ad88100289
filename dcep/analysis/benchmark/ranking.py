"""A contest's outcome for a terminal: where each guest ranks, or without one, every contestant."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark.challenge import ALL, Duel, compared, duels_of
from dcep.analysis.benchmark.contests import Field, fields_of, ranks, underdelivering
from dcep.analysis.benchmark.standings import standings
from dcep.analysis.results import Results
from dcep.analysis.spec import Benchmark
from dcep.analysis.tables import format_table, with_interval

_NOTE = (
    "Overhead and delay are ratios to `against`, the best of the others, with 95 % paired intervals.\n"
    f"{shortfall.DAGGER.strip()} {shortfall.rule('the best in some workload')}, and so ranks last."
)


def ranking(results: Results) -> str:
    rules = results.study.contest
    assert rules
    fields = fields_of(results, rules)
    places = [place for field in fields for place in _places(field, rules)]
    rows = [row | _ratios(duels, results.study.overhead) for row, duels in places]
    for name in (name for name, each in rules.contestants.items() if each.family == "guest" and fields[1:]):
        every = [duel for _, duels in places for duel in duels if duel.own.entered_as == name]
        rows.append({"class": ALL, "contestant": name} | _ratios(every, results.study.overhead))
    winners = standings(fields, rules.margin).select("class", "winner", "outcome", "runner_up")
    tables = (format_table(each, "text") for each in (winners, pl.DataFrame(rows, infer_schema_length=None)))
    return "\n".join([*tables, _NOTE])


def _places(field: Field, rules: Benchmark) -> Iterator[tuple[dict[str, Any], list[Duel]]]:
    candidates = field.boards()[0].candidates
    ranked, short = ranks(candidates, rules.margin), underdelivering(candidates)
    every = [*ranked, *(each for each in candidates if each not in ranked)]
    guests = [each for each in every if rules.contestants[each.entered_as].family == "guest"]
    for own in guests or every:
        best = next((each for each in ranked if each is not own), None)
        row = {
            "class": field.sweep,
            "contestant": own.label + shortfall.DAGGER * (own in short),
            "setting": " ".join(rules.setting(own.entered_as, field.sweep) or []),
            "rank": f"{ranked[own]} of {len(ranked)}" if own in ranked else None,
            "delivery": own.mean_delivery,
            "against": best.name if best else None,
        }
        yield row, list(duels_of(own, best)) if best else []


def _ratios(duels: list[Duel], overhead: str) -> dict[str, Any]:
    measures = {"overhead": overhead, "delay": "delay_mean_s"}
    return {name: with_interval(*compared(duels, measure)[:3]) for name, measure in measures.items()}
