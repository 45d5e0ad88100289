"""Whole runs as test cases: the engine's invariant, and the same rows each time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.wording import counted
from dcep.archive.schema import REPLICAS_PER_GENERATION, RUN_TABLES
from dcep.errors import InputError
from dcep.sim.config import RunConfig
from dcep.sim.run import simulate
from dcep.study.compose import run_config
from dcep.study.conformance._processes import Tables, check_repeatable, outcomes
from dcep.study.overrides import one_value_each, run_command

_READINGS = {"workload": "poisson", "workload.duration_s": 20}
STATIC: list[dict[str, Any]] = [
    {"scenario": "lm_hd_chain"},
    {"scenario": "lm_hd_rwp", "scenario.speed": 0},
]
MOVING = {"scenario": "lm_hd_rwp", "scenario.speed": 2, "network": "olsr"}
QUERIES = [
    "F[value > 50]",
    "A[value > 30] | B[value > 30]",
    "(C & D) -> (E | F) within 5s",
    "E -> !A[value > 80] -> D within 3s",
    "((A & F) | (B & E)) & (C[value > 20]{2} -> D) within 10s",
]
_DECISIONS = ("hosts", "unplaced")


class Case(NamedTuple):
    values: dict[str, Any]  # by config key
    exact: bool  # whether it is held to the invariant, beside determinism

    def command(self) -> str:
        return run_command(self.values, "case")


SETTINGS = [
    *(Case(each | {"network": network}, True) for each in STATIC for network in ("ideal", "olsr")),
    Case(MOVING, False),
]
SEARCHED = Case(STATIC[-1] | {"network": "aodv"}, True)  # where a node knows nothing until it asks


def query_cases(
    tested: dict[str, Any],
    overrides: Sequence[str],
    settings: Sequence[Case] = SETTINGS,
    queries: Sequence[str] = QUERIES,
) -> list[Case]:
    """Each query in each setting. Choosing a group, as by scenario=..., replaces what they say of it."""
    fixed = tested | {"buffer_s": float("inf")}
    own = one_value_each(overrides)
    for key in sorted(own.keys() & fixed.keys()):
        raise InputError(f"{key}: the conformance test sets it")
    own = fixed | own
    found: list[Case] = []
    for setting, exact in settings:
        for seed, text in enumerate(queries, start=1):
            values = _READINGS | setting | {"query.text": text, "seed": seed}
            values = (
                fixed | {key: each for key, each in values.items() if key.partition(".")[0] not in own} | own
            )
            if not any(case.values == values for case in found):
                found.append(Case(values, exact))
    return found


def check_runs(cases: Sequence[Case], more: Callable[[Case, Tables], str | None] = lambda *_: None) -> str:
    """`more` says what else is wrong with a case's log, if anything."""
    logs = outcomes(log_of, cases, Case.command)
    for case, log in zip(cases, logs, strict=True):
        if breach := more(case, log) or (case.exact and _breach(log)):
            raise InputError(f"it breaks the invariant: {breach}\n  {case.command()}")
    invariant = _tested([(case, log) for case, log in zip(cases, logs, strict=True) if case.exact])
    check_repeatable(log_of, cases, Case.command, logs)
    return f"{invariant}; {counted(len(cases), 'run')} gave the same rows in another process and order"


def _tested(runs: Sequence[tuple[Case, Tables]]) -> str:
    """A policy may decline a case by raising Unplaceable, but not all of them."""
    declined = [log["unplaced"]["reason"][0] for _, log in runs if log["unplaced"].height]
    if len(declined) == len(runs):
        raise InputError(f"it placed no query in any of {counted(len(runs), 'run')}: {declined[0]}")
    shown = sum(log["unplaced"].is_empty() and not log["expected"].is_empty() for _, log in runs)
    if not shown:
        raise InputError("no run that it placed has an event to notify, so nothing was tested")
    aside = f" (it declined {len(declined)} more: {declined[0]})" if declined else ""
    return f"{counted(shown, 'run')} notified exactly the reference's events{aside}"


def _breach(log: Tables) -> str | None:
    matched, expected = log["notifications"]["expected_id"], log["expected"].height
    true = log["notifications"].select("query_id", "expected_id").drop_nulls()
    found = true.n_unique()
    if matched.null_count():
        return counted(matched.null_count(), "false positive")
    # Operators that stay where they are still notify, but then it is not the policy that was tested.
    for reason in log["plans"].filter(outcome="stayed")["reason"]:
        return f"it never decided: {reason}"
    if found < expected and log["unplaced"].is_empty():
        placed, operators = log["hosts"].n_unique(["query_id", "operator_id"]), log["operators"].height
        return f"{found} of {expected} events were notified, with {placed} of {operators} operators placed"
    # Only a policy that `replicates` can have made replicas, and only they excuse duplicates.
    hosts = log["hosts"].with_columns(generation=pl.col("replica") // REPLICAS_PER_GENERATION)
    instances = log["spreads"].filter(generation=0)  # which are numbered as replicas are
    whole = hosts.join(instances, ["query_id", "operator_id", "generation"], "anti")
    if true.height > found and not whole["replica"].max():
        return f"{counted(true.height - found, 'duplicate')} without any replica"
    return None


def log_of(case: Case) -> Tables:
    return logged(run_config(case.values), _DECISIONS)


def logged(config: RunConfig, first: Sequence[str]) -> Tables:
    """A run's tables, with those `first` that show best where two runs part."""
    chunks = {name: [pl.DataFrame(schema=RUN_TABLES[name])] for name in (*first, *RUN_TABLES)}
    simulate(config, lambda name, chunk: chunks[name].append(chunk))
    return {name: pl.concat(frames) for name, frames in chunks.items()}
