"""A contest's outcome for a terminal: where each guest ranks, or without one, every contestant."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark.challenge import compared, duels_of
from dcep.analysis.benchmark.contests import Candidate, Field, fields_of, ranks, underdelivering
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
    rows = [row for field in fields for row in _rows(field, rules)]
    winners = standings(fields, rules.margin).select("class", "winner", "outcome", "runner_up")
    tables = (format_table(each, "text") for each in (winners, pl.DataFrame(rows, infer_schema_length=None)))
    return "\n".join([*tables, _NOTE])


def _rows(field: Field, rules: Benchmark) -> Iterator[dict[str, Any]]:
    candidates = field.boards()[0].candidates
    ranked, short = ranks(candidates, rules.margin), underdelivering(candidates)
    every = [*ranked, *(each for each in candidates if each not in ranked)]
    guests = [each for each in every if rules.contestants[each.entered_as].family == "guest"]
    for own in guests or every:
        best = next((each for each in ranked if each is not own), None)
        yield {
            "class": field.sweep,
            "contestant": own.label + shortfall.DAGGER * (own in short),
            "rank": f"{ranked[own]} of {len(ranked)}" if own in ranked else None,
            "delivery": own.mean_delivery,
            "against": best and best.name,
            "overhead": _ratio(own, best, field.overhead),
            "delay": _ratio(own, best, "delay_mean_s"),
            "setting": " ".join(rules.setting(own.entered_as, field.sweep) or []),
        }


def _ratio(own: Candidate, best: Candidate | None, measure: str) -> str | None:
    return with_interval(*compared(list(duels_of(own, best)), measure)[:3]) if best else None
