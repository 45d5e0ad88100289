"""A policy is held to the engine's invariant, also with many producers and groups. It has classes to use."""

from collections.abc import Sequence
from contextlib import suppress

from dcep.errors import InputError
from dcep.study.compose import run_config
from dcep.study.conformance._runs import SEARCHED, SETTINGS, Case, check_runs, query_cases

GROUPED = [
    "A[value > 30] -> B[value > 30] within 5s group by id",
    "(A[value > 20]{2} group by producer) -> B[value > 50] within 5s",
]
_IDS = {"workload.attributes": {"id": {"among": [1, 2, 3]}}}
# C is so rare that it pays to copy the first operator to the producers of A, and to pull those of B.
SKEWED = ["(C[value > 70] -> A within 1s select each reuse) & B within 1s"]
_RARE = {"objective.declared_hz": {"C": 0.02}}
# Each has so many of the sources, which the layouts connect. Several nodes can share an operator's groups.
_CLASSES = {"cloud": 1, "edge_server": 1, "roadside_unit": 2, "vehicle": 2}


def check(name: str, overrides: Sequence[str]) -> str:
    tested = {"placement": name}
    cases = [_cast(case) for case in query_cases(tested, overrides, [*SETTINGS, SEARCHED])]
    settings = [Case(values | _IDS, exact) for values, exact in (*SETTINGS[:2], SEARCHED)]
    skewed = [Case(values | _RARE, exact) for values, exact in SETTINGS[:2]]
    left_out = ""
    for case in query_cases(tested, overrides, settings, GROUPED) + query_cases(
        tested, overrides, skewed, SKEWED
    ):
        try:  # the policy, or an override, may rule such a run out
            run_config((case := _cast(case, many=True)).values)
        except InputError as error:
            left_out = f"; no run had many producers and groups, as {error}"
        else:
            cases += [case] * (case not in cases)
    return check_runs(cases) + left_out


def _cast(case: Case, many: bool = False) -> Case:
    """With classes, and many producers of A and B, unless the scenario has its own."""
    values, roles = dict(case.values), None
    with suppress(InputError):  # which the run will report
        scenario = {key: each for key, each in values.items() if key.partition(".")[0] != "placement"}
        roles = run_config(scenario).roles()
    if not roles:
        return case
    labels = [roles.labels[node] for node in dict.fromkeys(roles.sources.values())]
    if many and labels and not roles.producers and isinstance(values.get("scenario.sources", {}), dict):
        values["scenario.sources"] = values.get("scenario.sources", {}) | {"A": labels[-3:], "B": labels[-2:]}
    classes = {}
    for name, count in _CLASSES.items() if not roles.classes else ():
        if labels:
            classes[name], labels = {"nodes": labels[:count], "interfaces": ["radio"]}, labels[count:]
    return Case(values | ({"scenario.classes": classes} if classes else {}), case.exact)
