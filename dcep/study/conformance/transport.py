"""A transport must get every message through, once, whatever the radio loses, and pay for it."""

from collections.abc import Sequence

import polars as pl

from dcep.study.compose import composed
from dcep.study.conformance._processes import Tables
from dcep.study.conformance._runs import SETTINGS, Case, check_runs, query_cases

_CHAIN = {"scenario": "lm_hd_chain", "network": "olsr", "middleware.placement_patience_s": None}
_ROUGH = [
    Case(_CHAIN | {"network.edge_loss": 0.1, "network.max_attempts": 1}, exact=True),
    Case(_CHAIN | {"faults.outage_every_s": 60, "faults.outage_for_s": 3}, exact=True),
]


def check(name: str, overrides: Sequence[str]) -> str:
    settings = [SETTINGS[0], *_ROUGH, SETTINGS[-1]]
    return check_runs(query_cases({"transport": name}, overrides, settings), _undercharged)


def _undercharged(case: Case, log: Tables) -> str | None:
    least = composed(case.values)["middleware"]["event_bytes"]
    for size in log["messages"].filter(pl.col("bytes") < least, kind="event")["bytes"]:
        return f"an event of at least {least} bytes was charged {size}"
    return None
