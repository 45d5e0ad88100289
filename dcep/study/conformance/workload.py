"""A workload must give about as many readings as it declares, since the limits of a run go by that."""

from collections.abc import Sequence

from dcep.core.parts import fault, guarded
from dcep.errors import InputError
from dcep.sim.continuous.readings import expected_size
from dcep.study.compose import run_config
from dcep.study.conformance._processes import Tables, check_repeatable, outcomes
from dcep.study.conformance._runs import Case, log_of
from dcep.study.overrides import one_value_each

_QUERIES = ("A[value > 50]", "A & B within 5s", "(C & D) -> (E | F) within 5s")
_FACTOR = 3  # by which chance may have it miss the declared number


def check(name: str, overrides: Sequence[str]) -> str:
    own = {"workload": name, "scenario": "lm_hd_chain", "network": "ideal"} | one_value_each(overrides)
    queries = [{}] if own.keys() & {"query", "query.text"} else [{"query.text": text} for text in _QUERIES]
    cases = [Case({"seed": seed} | query | own, exact=False) for query in queries for seed in (1, 2)]
    logs = outcomes(_checked_log, cases, Case.command)
    check_repeatable(_checked_log, cases, Case.command, logs)
    return (
        f"{sum(log['readings'].height for log in logs):,} readings were valid and about as many as declared; "
        f"{len(cases)} runs gave the same rows in another process and order"
    )


def _checked_log(case: Case) -> Tables:
    config, log = run_config(case.values), log_of(case)
    movement = config.scenario.checked_movement(config.seed, config.duration_s)
    with guarded(config.workload):
        declared, found = expected_size(config, config.roles(), movement), log["readings"].height
    if not found or not declared / _FACTOR <= found <= declared * _FACTOR:
        flaw = fault(config.workload, "size", f"it declares {declared:,} readings, and gave {found:,}")
        raise InputError(f"it breaks the invariant: {flaw}")
    return {"readings": log["readings"]} | log
