"""Holds a policy to the invariant, and to giving the same rows in any process and batch."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from dcep.errors import InputError
from dcep.study.conformance.cases import Case, cases
from dcep.study.conformance.trial import Tables, command, trial
from dcep.study.sharing.differences import first_difference
from dcep.study.sharing.wording import counted

_HASH_SEEDS = (1, 26)  # under which small sets of stream names come in different orders
_DECISIONS = ("hosts", "unplaced")  # the tables that show best where two runs part


def check_policy(name: str, *overrides: str) -> str:
    """Tests `placement=name` of the project in the working directory, and says what was checked.

    Raises AssertionError if it does not conform, or cannot be run.
    """
    __tracebackhide__ = True  # from pytest
    try:
        return _check(cases(name, overrides))
    except InputError as error:
        raise AssertionError(f"{name} does not conform: {error}") from None


def _check(tested: Sequence[Case]) -> str:
    values = [case.values for case in tested]
    with tempfile.TemporaryDirectory() as folder:
        logs = trial(values, _HASH_SEEDS[0], Path(folder, "first"))
        static = [(case, log) for case, log in zip(tested, logs, strict=True) if case.static]
        invariant = _check_invariant(static)
        again = trial(values[::-1], _HASH_SEEDS[1], Path(folder, "second"))[::-1]
    for case, first, second in zip(tested, logs, again, strict=True):
        _check_same_rows(case, first, second)
    return f"{invariant}; {counted(len(tested), 'run')} gave the same rows in another process and order"


def _check_invariant(runs: Sequence[tuple[Case, Tables]]) -> str:
    """A policy may decline a case by raising Unplaceable, but not all of them."""
    for case, log in runs:
        if breach := _breach(log):
            raise InputError(f"it breaks the invariant: {breach}\n  {command(case.values)}")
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
                f"or state from an earlier run?\nIn the table {name}, {difference}\n  {command(case.values)}"
            )
