"""A network must deliver where any protocol of its kind can, and leave a log in which hops join up."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis.wording import counted
from dcep.core.parts import AnyKind
from dcep.core.settings import Settings, validated
from dcep.core.units import NEVER
from dcep.errors import InputError
from dcep.net.networks.base import NetworkModel
from dcep.net.networks.routed import RoutingProtocol
from dcep.study.compose import composed, resolved
from dcep.study.conformance._processes import Tables, check_repeatable, outcomes
from dcep.study.conformance._runs import QUERIES, Case, check_runs, log_of, query_cases
from dcep.study.overrides import one_value_each

_PLACES = [[15 * column, 15 * row] for column in range(5) for row in range(3)]
_SETTLED = {"scenario.warmup_s": 60}
# Neither has a void: some neighbour is always nearer to the destination.
CHAIN = {"scenario": "lm_hd_chain", **_SETTLED}
LATTICE = {
    "scenario": "lm_hd_rwp",
    "scenario.nodes": len(_PLACES),
    "scenario.sink_at": _PLACES[0],
    "scenario.sources_at": dict(zip("GHIAJKBLCMDNEF", _PLACES[1:], strict=True)),
    **_SETTLED,
}
# A carrier may keep a message until it meets the destination, so it has to deliver only here.
HUDDLE = {"scenario": "lm_hd_rwp", "scenario.nodes": 8, "scenario.speed": 0, "scenario.range_m": 200}
MOVING = {"scenario": "lm_hd_rwp", "scenario.speed": 2, "scenario.drain_s": 60}
# Of a relay, during the warm-up.
RESTART = {"faults.scripted": [{"kind": "crash", "node": "7", "at_s": -110, "for_s": 10}]}
CRASHES = {"faults.crash_every_s": 60, "faults.crash_for_s": 10}


class _Chosen(Settings):
    network: AnyKind[NetworkModel]


def check(name: str, overrides: Sequence[str]) -> str:
    tested, own = {"network": name}, one_value_each(overrides)
    network = validated(_Chosen, {"network": resolved(composed(own | tested))["network"]}).network
    if not network.routes:
        return _check_broadcasts(own | tested)
    cases = query_cases(tested, overrides, _settings(network, "scenario" in own), QUERIES[2::2])
    return f"{check_runs(cases, lambda _, log: broken_chain(log))}; every hop followed from the one before"


def _settings(network: NetworkModel, own_scenario: bool) -> list[Case]:
    moving = [Case(MOVING, False), Case(MOVING | CRASHES, False)]
    if network.carries:
        return [Case(HUDDLE, True), Case(CHAIN | {"scenario.drain_s": 60}, False), *moving]
    chain = CHAIN if own_scenario else CHAIN | RESTART
    strict: list[dict[str, Any]] = [chain, LATTICE, LATTICE | {"transport": "hop_by_hop"}]
    if isinstance(network, RoutingProtocol):  # so that its optional methods are asked too
        if network.share_routes or network.defines("route"):
            strict.append(LATTICE | {"placement": "topology_tree"})
        elif network.defines("hops"):
            strict.append(LATTICE | {"adaptation": "threshold"})
    return [*(Case(each, True) for each in strict), *moving]


def _check_broadcasts(values: dict[str, Any]) -> str:
    cases = [Case({"proximity": "warning", "seed": seed} | values, False) for seed in (1, 2)]
    logs = outcomes(log_of, cases, Case.command)
    for case, log in zip(cases, logs, strict=True):
        if log["receptions"].is_empty():
            raise InputError(f"nobody heard any broadcast\n  {case.command()}")
    check_repeatable(log_of, cases, Case.command, logs)
    return f"{counted(len(cases), 'run')} of broadcasts gave the same rows in another process and order"


def broken_chain(log: Tables) -> str | None:
    """A datagram starts at its origin, and each further hop where the one before it ended."""
    hops = log["messages"].filter(pl.col("destination").is_not_null()).with_row_index()
    arrivals = hops.filter(outcome="delivered").select(
        "message_id", sender="receiver", hop=pl.col("hop") + 1, since_ns="end_ns"
    )
    starts = hops.select("message_id", sender="origin", hop=pl.lit(0), since_ns=pl.lit(-NEVER)).unique()
    held = hops.join(
        pl.concat([arrivals, starts], how="vertical_relaxed"), on=["message_id", "sender", "hop"]
    )
    stray = hops.join(held.filter(pl.col("since_ns") <= pl.col("time_ns")), on="index", how="anti")
    for id, sender, hop in stray.sort("index").select("message_id", "sender", "hop").iter_rows():
        return f"node {sender} sent message {id} as hop {hop}, and it had not come there"
    return None
