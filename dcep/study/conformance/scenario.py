"""A longer run must begin with the movement of a shorter one, or runs of two workloads would not pair up."""

from collections.abc import Sequence

import numpy as np

from dcep.core.movement import Movement
from dcep.core.parts import fault, guarded
from dcep.errors import InputError
from dcep.scenario.mobility.area import MobilityModel
from dcep.study.compose import run_config
from dcep.study.conformance._processes import Tables, check_repeatable, outcomes
from dcep.study.conformance._runs import Case, log_of
from dcep.study.overrides import one_value_each

_SEEDS = (1, 2, 3)
_SHORT_S, _LONG_S = 200, 500
_ROUNDING_M = 1e-6


def check(name: str, overrides: Sequence[str]) -> str:
    common = {"scenario": name} | one_value_each(overrides)
    cases = [Case(common | {"seed": seed}, exact=False) for seed in _SEEDS]
    logs = outcomes(_checked_log, cases, Case.command)
    check_repeatable(_checked_log, cases, Case.command, logs)
    return (
        f"under {len(cases)} seeds, a longer run began with a shorter one's movement, "
        "and each gave the same rows in another process and order"
    )


def _checked_log(case: Case) -> Tables:
    scenario = run_config(case.values).scenario
    with guarded(scenario):
        short, long = (scenario.checked_movement(case.values["seed"], each) for each in (_SHORT_S, _LONG_S))
    if isinstance(short, Movement) and isinstance(long, Movement):
        method = "wander" if isinstance(scenario, MobilityModel) else "movement"
        if flaw := _parting(short, long) or (isinstance(scenario, MobilityModel) and _stray(long, scenario)):
            raise InputError(f"it breaks the invariant: {fault(scenario, method, flaw)}")
    log = log_of(case)
    return {"trajectories": log["trajectories"]} | log


def _parting(short: Movement, long: Movement) -> str | None:
    times_s = np.arange(0.5, _SHORT_S)
    for node in range(short.nodes):
        first, second = (each.positions(node, times_s) for each in (short, long))
        apart = ~np.isclose(first, second, rtol=0, atol=_ROUNDING_M, equal_nan=True).all(axis=0)
        if apart.any():
            return (
                f"at {times_s[apart.argmax()]} s, node {node} is elsewhere in a run of {_LONG_S} s than in "
                f"one of {_SHORT_S} s. Does it stop early, or draw from anything but its own streams?"
            )
    return None


def _stray(movement: Movement, model: MobilityModel) -> str | None:
    for node in range(movement.nodes):
        for time_s, x, y in movement.track(node).tolist():
            if np.hypot(*np.subtract(model.inside(x, y), (x, y))) > _ROUNDING_M:
                return f"at {time_s:g} s, node {node} is at ({x:g}, {y:g}), outside width_m x height_m"
    return None
