"""Runs a case on the kernel that CEP runs use."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from dcep.core.movement import Movement
from dcep.core.units import SECOND, nanoseconds
from dcep.net.network import NOBODY, Outcome, Records
from dcep.net.networks.ideal import Ideal
from dcep.net.phy import DEFAULT_PHY, Phy
from dcep.sim.validation.cases import Case, read_network
from dcep.sim.validation.results import FATES, Result, summarise

if TYPE_CHECKING:
    from dcep.net.wifi.network import WifiNetwork

# By protocol. Those of the other one are 0.
_ROUTING_TOTALS = {
    "aodv": ("aodv_packets", "aodv_bytes"),
    "olsr": ("olsr_packets", "olsr_bytes", "hellos", "tcs_originated", "tcs_forwarded"),
}
_FATES = {
    Outcome.DELIVERED: "delivered",
    Outcome.NO_ROUTE: "no_route_relay",
    Outcome.OUT_OF_RANGE: "retry_out_of_range",
    Outcome.RETRY_LIMIT: "retry_in_range",
    Outcome.QUEUE_FULL: "queue_full",
    Outcome.QUEUE_EXPIRED: "queue_expired",
    Outcome.LOOP: "loop_to_source",
    Outcome.TTL_EXPIRED: "ttl_expired",
}
_FATE_OF_OUTCOME = np.array([FATES.index(_FATES.get(outcome, "unknown")) for outcome in Outcome])


def _logs(case: Case, network: "WifiNetwork[Any]") -> Iterator[Records]:
    """Sends the case's datagrams, and gives the log of hops a part at a time."""
    end_ns = nanoseconds(case.duration_s) - 1  # ns-3 stops before the events of its last instant
    network.script(case.traffic)
    while network.advance(end_ns) != (end_ns, NOBODY):
        yield network.take_hops()
    network.finish()
    yield network.take_hops()


@cache
def load_compiled_code(routing: str = "olsr", phy: Phy = DEFAULT_PHY) -> None:
    """Start-up, which is kept out of a run's timing."""
    model = read_network(routing, {}, phy)
    pair = model.connect(Movement.from_tracks([[(0, 0, 0)], [(0, 1, 0)]]), 2.0, 1.0)
    model.build(replace(pair, phy=phy), seed=0)


def replay(case: Case, seed: int) -> Result:
    """One run, with the keys of a run in `ns3.json`. Only `wall_s` and `cpu_s` differ between repeats."""
    load_compiled_code(case.network.kind, case.phy)
    wall, cpu = time.perf_counter(), time.process_time()
    network = cast("WifiNetwork[Any]", case.network.build(case.topology(), seed))
    sent_ns = case.traffic[:, 0]
    fate, delay_s = np.full_like(sent_ns, FATES.index("unknown")), np.zeros(len(sent_ns))
    lengths = np.zeros_like(sent_ns)
    transmissions = retries = no_routes = 0
    for hops in _logs(case, network):
        attempts = hops["attempts"].copy()
        transmissions += (sent := int(attempts.sum()))
        retries += sent - int(np.count_nonzero(attempts))
        lost = hops["outcome"] != int(Outcome.DELIVERED)
        last = hops.take(np.flatnonzero(lost | (hops["receiver"] == hops["destination"])))
        ids, outcome, hop = last["message_id"].copy(), last["outcome"], last["hop"]
        no_route = outcome == int(Outcome.NO_ROUTE)
        fate[ids] = _FATE_OF_OUTCOME[outcome]
        fate[ids[no_route & (hop == 0)]] = FATES.index("no_route_source")
        delay_s[ids], lengths[ids] = (last["end_ns"] - sent_ns[ids]) / SECOND, hop + 1
        no_routes += int(np.count_nonzero(no_route))
    totals = network.totals()
    return summarise(case, fate, delay_s, lengths) | {
        **{
            key: totals[key] if routing == case.network.kind else 0
            for routing, keys in _ROUTING_TOTALS.items()
            for key in keys
        },
        "data_mac_tx": transmissions,
        "data_mac_retries": retries,
        "mac_final_drops": totals["mac_final_drops"],
        "queue_drops": totals["queue_drops"],
        "no_route_drops": no_routes,
        "events": totals["events"],
        "wall_s": time.perf_counter() - wall,
        "cpu_s": time.process_time() - cpu,
    }


def connectivity(case: Case) -> float | None:
    """The share of datagrams with a path when they are sent: what shortest paths would deliver."""
    network, connected = Ideal(kind="ideal").build(case.topology(), seed=0), 0
    for time_ns, source, destination, _ in case.traffic.tolist():
        network.advance(time_ns)
        connected += network.routing.next_hop(source, destination) != NOBODY
    return connected / len(case.traffic) if len(case.traffic) else None
