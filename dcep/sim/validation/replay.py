"""Runs a case on the kernel that CEP runs use, through the same interface."""

import time
from functools import cache

import numpy as np

from dcep.core.movement import Movement
from dcep.core.units import SECOND, nanoseconds
from dcep.net.networks.base import NOBODY, Network, Outcome
from dcep.net.networks.ideal import Ideal
from dcep.net.networks.radio import Olsr
from dcep.sim.validation.cases import Case
from dcep.sim.validation.results import FATES, Journeys, Result, summarise

_LOSSES = {
    Outcome.NO_ROUTE: "no_route_relay",
    Outcome.OUT_OF_RANGE: "retry_out_of_range",
    Outcome.RETRY_LIMIT: "retry_in_range",
    Outcome.QUEUE_FULL: "queue_full",
    Outcome.QUEUE_EXPIRED: "queue_expired",
    Outcome.LOOP: "loop_to_source",
    Outcome.TTL_EXPIRED: "ttl_expired",
}
_FATE_OF_OUTCOME = np.array([FATES.index(_LOSSES.get(outcome, "unknown")) for outcome in Outcome])


class _Tally:
    """Folds the log into each datagram's journey, a part at a time."""

    def __init__(self, case: Case, network: Network) -> None:
        self._network = network
        self._sent_ns = np.array([datagram.time_ns for datagram in case.traffic], dtype=np.int64)
        count = len(case.traffic)
        self.journeys = Journeys(
            np.full(count, FATES.index("unknown")), np.zeros(count), np.zeros(count, np.int64)
        )
        self.transmissions = self.retries = self.no_routes = 0

    def take_log(self) -> None:
        hops = self._network.take_hops()
        ids, outcome = hops["message_id"], hops["outcome"]
        lost, no_route = outcome != Outcome.DELIVERED, outcome == Outcome.NO_ROUTE
        self.journeys.fate[ids[lost]] = _FATE_OF_OUTCOME[outcome[lost]]
        self.journeys.fate[ids[no_route & (hops["hop"] == 0)]] = FATES.index("no_route_source")
        last = ~lost & (hops["receiver"] == hops["destination"])
        self.journeys.fate[ids[last]] = FATES.index("delivered")
        self.journeys.delay_s[ids[last]] = (hops["end_ns"][last] - self._sent_ns[ids[last]]) / SECOND
        self.journeys.hops[ids[last]] = hops["hop"][last] + 1
        self.transmissions += int(hops["attempts"].sum())
        self.retries += int(np.maximum(hops["attempts"] - 1, 0).sum())
        self.no_routes += int(no_route.sum())

    def advance(self, until_ns: int) -> None:
        while self._network.advance(until_ns) != (until_ns, NOBODY):
            if self._network.log_due:
                self.take_log()


@cache
def load_compiled_code() -> None:
    """Start-up, which is kept out of a run's timing."""
    model = Olsr.option()
    model.build(model.connect(Movement.from_tracks([[(0, 0, 0)], [(0, 1, 0)]]), 2.0, 1.0), seed=0)


def replay(case: Case, seed: int) -> Result:
    """One run, with the keys of a run in `ns3.json`. Only `wall_s` and `cpu_s` differ between repeats."""
    load_compiled_code()
    wall, cpu = time.perf_counter(), time.process_time()
    network = case.network.build(case.topology(), seed)
    tally = _Tally(case, network)
    for number, (time_ns, source, destination, size) in enumerate(case.traffic):
        tally.advance(time_ns)
        network.send(number, source, destination, size)
    tally.advance(nanoseconds(case.duration_s) - 1)  # ns-3 stops before the events of its last instant
    network.finish()
    tally.take_log()
    totals = network.totals()
    return summarise(case, tally.journeys) | {
        **{
            key: totals[key]
            for key in ("olsr_packets", "olsr_bytes", "hellos", "tcs_originated", "tcs_forwarded")
        },
        "data_mac_tx": tally.transmissions,
        "data_mac_retries": tally.retries,
        "mac_final_drops": totals["mac_final_drops"],
        "queue_drops": totals["queue_drops"],
        "no_route_drops": tally.no_routes,
        "events": totals["events"],
        "wall_s": time.perf_counter() - wall,
        "cpu_s": time.process_time() - cpu,
    }


def connectivity(case: Case) -> float | None:
    """The share of datagrams with a path when they are sent: what shortest paths would deliver."""
    network, connected = Ideal(kind="ideal").build(case.topology(), seed=0), 0
    for datagram in case.traffic:
        network.advance(datagram.time_ns)
        connected += network.routing.next_hop(datagram.source, datagram.destination) != NOBODY
    return connected / len(case.traffic) if case.traffic else None
