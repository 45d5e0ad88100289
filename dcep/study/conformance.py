"""Holds a placement policy to the invariant, and to giving the same rows in any process and batch.

The cases are simulated in processes of their own: `python -m dcep.study.conformance FOLDER`.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.wording import counted, first_difference
from dcep.archive.schema import RUN_TABLES
from dcep.core.files import atomic
from dcep.errors import InputError
from dcep.study.overrides import one_value_each, run_command

_READINGS = {"workload": "poisson", "workload.duration_s": 20}
_STATIC: list[dict[str, Any]] = [
    {"scenario": "lm_hd_chain"},
    {"scenario": "lm_hd_rwp", "scenario.speed": 0},
]
_MOVING = {"scenario": "lm_hd_rwp", "scenario.speed": 2, "network": "olsr"}
_QUERIES = [
    "F[value > 50]",
    "A[value > 30] | B[value > 30]",
    "(C & D) -> (E | F) within 5s",
    "E -> !A[value > 80] -> D within 3s",
    "((A & F) | (B & E)) & (C[value > 20]{2} -> D) within 10s",
]
_HASH_SEEDS = (1, 26)  # under which small sets of stream names come in different orders
_DECISIONS = ("hosts", "unplaced")  # the tables that show best where two runs part
_CASES = "cases.pickle"

Tables = dict[str, pl.DataFrame]


class Case(NamedTuple):
    values: dict[str, Any]  # by config key
    static: bool  # and so held to the invariant, beside determinism


def _cases(name: str, overrides: Sequence[str]) -> list[Case]:
    """An override of a group, such as scenario=..., replaces all that the cases say of that group."""
    own = one_value_each(overrides)
    fixed = {"placement": name, "buffer_s": float("inf")}
    for key in sorted(own.keys() & fixed.keys()):
        raise InputError(f"{key}: the conformance test sets it")
    settings = [(each | {"network": network}, True) for each in _STATIC for network in ("ideal", "olsr")]
    found: list[Case] = []
    for setting, static in [*settings, (_MOVING, False)]:
        for seed, text in enumerate(_QUERIES, start=1):
            values = setting | _READINGS | {"query.text": text, "seed": seed}
            values = (
                fixed | {key: each for key, each in values.items() if key.partition(".")[0] not in own} | own
            )
            if not any(case.values == values for case in found):
                found.append(Case(values, static))
    return found


def check_policy(name: str, *overrides: str) -> str:
    """Tests `placement=name` of the project in the working directory, and says what was checked.

    Raises AssertionError if it does not conform, or cannot be run.
    """
    __tracebackhide__ = True  # from pytest
    try:
        return _check(_cases(name, overrides))
    except InputError as error:
        raise AssertionError(f"{name} does not conform: {error}") from None


def _check(tested: Sequence[Case]) -> str:
    values = [case.values for case in tested]
    logs = _logs(values, _HASH_SEEDS[0])
    invariant = _check_invariant([(case, log) for case, log in zip(tested, logs, strict=True) if case.static])
    again = _logs(values[::-1], _HASH_SEEDS[1])[::-1]
    for case, first, second in zip(tested, logs, again, strict=True):
        _check_same_rows(case, first, second)
    return f"{invariant}; {counted(len(tested), 'run')} gave the same rows in another process and order"


def _check_invariant(runs: Sequence[tuple[Case, Tables]]) -> str:
    """A policy may decline a case by raising Unplaceable, but not all of them."""
    for case, log in runs:
        if breach := _breach(log):
            raise InputError(f"it breaks the invariant: {breach}\n  {run_command(case.values, 'case')}")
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
    if true.height > found and not log["hosts"]["replica"].max():
        return f"{counted(true.height - found, 'duplicate')} without any replica"
    return None


def _check_same_rows(case: Case, first: Tables, second: Tables) -> None:
    for name in dict.fromkeys([*_DECISIONS, *first]):
        if not first[name].equals(second[name]):
            difference = first_difference(first[name].lazy(), second[name].lazy(), "second", kept="first")
            raise InputError(
                "it is not deterministic. Does it use unseeded random numbers, the clock, a set's order "
                f"or state from an earlier run?\n"
                f"In the table {name}, {difference}\n  {run_command(case.values, 'case')}"
            )


def _logs(cases: list[dict[str, Any]], hash_seed: int) -> list[Tables]:
    """Each case's log. They are simulated in the order given."""
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": os.pathsep.join(sys.path)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, _CASES).write_bytes(pickle.dumps(cases))
        command = [sys.executable, "-P", "-m", __name__, folder]
        process = subprocess.run(command, env=environment, capture_output=True, check=False)
        last_words = process.stderr.decode(errors="replace")[-2000:]
        crash = f"its process ended with status {process.returncode}\n{last_words}".strip()
        logs = []
        for number, values in enumerate(cases):
            file = Path(folder, str(number))
            outcome = pickle.loads(file.read_bytes()) if file.exists() else crash
            if isinstance(outcome, str):
                raise InputError(f"{outcome}\n  {run_command(values, 'case')}")
            logs.append(outcome)
    return logs


def _outcome(values: dict[str, Any]) -> Tables | str:
    """A case's log, or why it has none."""
    from dcep.sim.run import simulate
    from dcep.study.compose import run_config

    chunks = {name: [pl.DataFrame(schema=schema)] for name, schema in RUN_TABLES.items()}
    try:
        simulate(run_config(values), lambda name, chunk: chunks[name].append(chunk))
    except InputError as error:
        return str(error)
    return {name: pl.concat(frames) for name, frames in chunks.items()}


def _simulate(folder: Path) -> None:
    for number, values in enumerate(pickle.loads((folder / _CASES).read_bytes())):
        with atomic(folder / str(number)) as partial:
            partial.write_bytes(pickle.dumps(outcome := _outcome(values)))
        if isinstance(outcome, str):
            return


if __name__ == "__main__":
    _simulate(Path(sys.argv[1]))
