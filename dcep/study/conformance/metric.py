"""A metric gives each run one number within its bounds: the same in any process, beside any other runs."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.metrics import summary_tables
from dcep.analysis.metrics.base import Metric
from dcep.analysis.metrics.by_run import ByRun
from dcep.analysis.metrics.evaluation import columns
from dcep.analysis.wording import counted
from dcep.core.parts import kinds, named
from dcep.core.settings import choices
from dcep.core.sources import source_of
from dcep.errors import InputError
from dcep.study.conformance._processes import Tables, check_repeatable, outcomes
from dcep.study.conformance._runs import MOVING, STATIC, Case, log_of
from dcep.study.metrics import loaded
from dcep.study.overrides import one_value_each

_QUERY = {"query": "hs_lc", "workload.rounds": 5}
_RUNS: list[dict[str, Any]] = [
    _QUERY | STATIC[0] | {"network": "ideal", "placement": "centralized"},
    _QUERY | MOVING | {"placement": "heuristic", "queries.copies": 2, "seed": 2},
    _QUERY | MOVING | {"placement": "heuristic", "queries.copies": 2, "seed": 2, "log.level": "metrics"},
    _QUERY | MOVING | {"scenario.range_m": 1},  # in which nothing arrives
    {"proximity": "warning", "proximity.duration_s": 20},
]


class _Archive(NamedTuple):
    metric: str
    runs: list[Case]

    def command(self) -> str:
        return "\n  ".join(run.command() for run in self.runs)


def check(name: str, overrides: Sequence[str]) -> str:
    _metric(name)
    runs = _runs(one_value_each(overrides))
    cases = [*(_Archive(name, [run]) for run in runs), _Archive(name, runs)]
    *alone, together = found = outcomes(_values, cases, _Archive.command)
    values = together["metrics"][name]
    for run, own, among in zip(runs, alone, values, strict=True):
        if (value := own["metrics"][name].item()) != among:
            raise InputError(
                f"it is {value} in a run alone, and then {among} among others. Does it use random numbers, "
                f"the order of groups, or state from an earlier run?\n  {run.command()}"
            )
    if not values.count():
        raise InputError("it is null in every run, so nothing was tested. Add overrides that give it rows")
    check_repeatable(_values, cases, _Archive.command, found)
    return (
        f"{counted(values.count(), 'run')} gave a number within its bounds, and {values.null_count()} null; "
        "the same alone and among the others, and in another process and order"
    )


def _runs(own: dict[str, Any]) -> list[Case]:
    """Choosing a group replaces what they say of it. Choosing an application replaces them."""
    if own.keys() & {"proximity", "mobile_query"}:
        settings: list[dict[str, Any]] = [{"seed": 1}, {"seed": 2}, {"seed": 2, "log.level": "metrics"}]
    else:
        settings = [each for each in _RUNS if "query" in each or not own]
    kept = ({key: each[key] for key in each if key.partition(".")[0] not in own} for each in settings)
    return [Case(each | own, exact=False) for each in kept]


def _metric(name: str) -> Metric:
    if name not in kinds(Metric):
        raise InputError(f"there is no config/metric/{name}.py; {choices(name, kinds(Metric))}")
    source = source_of(Metric.GROUP, name)
    return loaded(source) if source else named(Metric, name)  # type: ignore[type-abstract]


def _values(case: _Archive) -> Tables:
    """In single precision, as the last digits of a sum depend on the order of its terms."""
    logs = {str(number): log_of(run) for number, run in enumerate(case.runs)}
    tables = {
        name: pl.concat(log[name].select(pl.lit(id).alias("run_id"), pl.all()) for id, log in logs.items())
        for name in logs["0"]
    }
    configs = [json.dumps({"log": {"level": run.values.get("log.level")}}) for run in case.runs]
    tables["runs"] = pl.DataFrame({"run_id": list(logs), "config": configs})
    tables |= summary_tables(lambda name: tables[name].lazy())
    (column,) = columns([_metric(case.metric)], ByRun(lambda name: tables[name].lazy()))
    for error in column.failures.values():
        raise InputError(error)
    return {"metrics": column.series().cast(pl.Float32).to_frame()}
