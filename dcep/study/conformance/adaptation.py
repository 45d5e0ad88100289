"""Whenever a trigger fires, no event may be lost or doubled."""

from collections.abc import Sequence

from dcep.analysis.wording import counted
from dcep.errors import InputError
from dcep.study.conformance._processes import Tables
from dcep.study.conformance._runs import MOVING, Case, check_runs, query_cases

_LONG = MOVING | {"workload.duration_s": 200, "workload.period_s": 4}
# Routes change all the time, but the nodes are too many to be partitioned for long.
_SETTINGS = [
    Case(_LONG | {"network": "ideal", "scenario.nodes": 50}, exact=True),
    Case(_LONG, exact=False),
]


def check(name: str, overrides: Sequence[str]) -> str:
    acts: list[int] = []

    def count(case: Case, log: Tables) -> None:
        acts.append(case.exact * int((~log["plans"]["trigger"].is_in(["subscription", "failure"])).sum()))

    checked = check_runs(query_cases({"adaptation": name}, overrides, _SETTINGS), count)
    if not sum(acts):
        raise InputError("it never fired, so nothing was tested; add overrides under which it does")
    return f"{checked}, and it asked for {counted(sum(acts), 'plan')}"
