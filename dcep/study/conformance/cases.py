"""The runs that a policy is tested on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dcep.errors import InputError
from dcep.study.overrides import one_value_each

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


class Case(NamedTuple):
    values: dict[str, Any]  # by config key
    static: bool  # and so held to the invariant, beside determinism


def cases(name: str, overrides: Sequence[str]) -> list[Case]:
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
