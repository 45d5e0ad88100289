"""What `dcep run` and `dcep.run` tell of a run: its metrics, and what its reader must know."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import diagnostics
from dcep.analysis.applications import TITLES, has_application
from dcep.analysis.diagnostics import Logged
from dcep.analysis.measures import (
    COUNTS,
    MEASURES,
    OF_BACKHAUL,
    OF_OWN,
    OF_PROXIMITIES,
    OF_RANGES,
    OF_SOLVER,
    PERCENTILES,
    SHARED,
    TAKEN,
    TRAFFIC,
)
from dcep.analysis.metrics import application_metrics
from dcep.analysis.oracles import MARK, oracles_in
from dcep.analysis.percentiles import least_events

APPLICATIONS = "applications"  # the key of each one's own metrics, if there are several
_ALWAYS = ("expected", "true_positives", "false_positives", "duplicates")


class Findings(NamedTuple):
    metrics: dict[str, Any]
    warnings: list[str]


def findings(log: Logged) -> Findings:
    runs, measured = log.summary("runs"), log.summary("metrics")
    metrics = measured.row(0, named=True)
    for policy in oracles_in(runs):
        metrics = {"placement": policy + MARK} | metrics
    names = [has.name for has in has_application(measured) if has.item()]
    if names[1:]:
        metrics[APPLICATIONS] = {
            name: application_metrics(log.table, name).row(0, named=True) for name in names
        }
    return Findings(metrics, list(_warnings(log, runs, measured, metrics)))


def _warnings(
    log: Logged, runs: pl.DataFrame, measured: pl.DataFrame, metrics: dict[str, Any]
) -> Iterator[str]:
    explained = diagnostics.reasons(log, measured) if metrics["delivery_ratio"] == 0 else []
    of = " to the continuous queries" * (APPLICATIONS in metrics)
    yield from (f"nothing was delivered{of}: {reason}." for reason in explained)
    yield from (f"the run ended with {stall}." for stall in diagnostics.stalls(log, measured).values())
    yield from (f"{policy} {diagnostics.STAYED}." for policy in diagnostics.stays(log, runs))
    yield from diagnostics.notes_on_timeouts(measured)
    yield from diagnostics.notes_on_applications(measured)
    if metrics["placed_in_time"] is False and not explained:
        yield "placement was unfinished at the first reading. Is every source in reach (scenario.range_m)?"
    for name, own in metrics.get(APPLICATIONS, {"": metrics}).items():
        if own["expected"] == 0:
            alone = own["deployed"] is None
            why = (
                "no event is due to any subscriber" if alone else "the query matches nothing in this workload"
            )
            yield f"{f'{TITLES[name].lower()}: ' if name else ''}{why}, so there is nothing to deliver."


def as_rows(metrics: dict[str, Any]) -> list[list[str]]:
    """For people."""
    return _side_by_side(metrics, metrics[APPLICATIONS]) if APPLICATIONS in metrics else _listed(metrics)


def _listed(metrics: dict[str, Any]) -> list[list[str]]:
    """Without what the run had none of, which would push delivery and delay off the screen."""
    absent = {name for name in COUNTS if metrics[name] == 0 and name not in _ALWAYS}
    for names in OF_PROXIMITIES, OF_RANGES, OF_OWN, OF_BACKHAUL, OF_SOLVER:
        if all(metrics[name] is None for name in names):
            absent.update(names)
    if metrics["expected"] is None:  # an own application alone, to which few apply
        absent.update(name for name in (*MEASURES, *TAKEN) if metrics.get(name) is None)
    return [[name, _of(metrics, name)] for name in metrics if name not in absent]


def _of(metrics: dict[str, Any], name: str) -> str:
    few = name in PERCENTILES and 0 < (metrics["true_positives"] or 0) < least_events(PERCENTILES[name])
    return "too_few_events" if few else _shown(metrics[name])


def _side_by_side(metrics: dict[str, Any], applications: dict[str, dict[str, Any]]) -> list[list[str]]:
    """A column for each application, and one for what is the whole run's."""
    rows = [[name, _shown(metrics[name])] for name in ("placement", "run_id") if name in metrics]
    rows.append(["", *applications, "whole run"])
    first = next(iter(applications.values()))
    for name in list(first)[1:]:
        whole = metrics[name] if name in (*TRAFFIC, *SHARED, "readings") else None
        values = [*(own[name] for own in applications.values()), whole]
        nothing = (None, 0) if name in COUNTS and name not in _ALWAYS else (None,)
        if any(value not in nothing for value in values):
            cells = ("–" if each[name] is None else _of(each, name) for each in applications.values())
            rows.append([name, *cells, "–" if whole is None else _shown(whole)])
    plugged_in = (name for name in metrics if name not in (*first, "placement", APPLICATIONS))
    return rows + [[name, *"–" * len(applications), _shown(metrics[name])] for name in plugged_in]


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else json.dumps(value).strip('"')
