"""A transport must get every message through, once, whatever the radio loses."""

from collections.abc import Sequence

from dcep.study.conformance._runs import SETTINGS, Case, check_runs, query_cases

_CHAIN = {"scenario": "lm_hd_chain", "network": "olsr", "middleware.placement_patience_s": None}
_ROUGH = [
    Case(_CHAIN | {"network.edge_loss": 0.1, "network.max_attempts": 1}, exact=True),
    Case(_CHAIN | {"faults.outage_every_s": 60, "faults.outage_for_s": 3}, exact=True),
]


def check(name: str, overrides: Sequence[str]) -> str:
    return check_runs(query_cases({"transport": name}, overrides, [SETTINGS[0], *_ROUGH, SETTINGS[-1]]))
