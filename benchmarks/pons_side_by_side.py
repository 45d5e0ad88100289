"""Epidemic routing in dcep and in PONS, on the same contacts and messages: see docs/carrying.md.

Needs `pip install '.[pons]'`. Exits with 1 if delivery differs by more than five points.
"""

import argparse
import contextlib
import heapq
import io
import logging
import math
import random
import statistics
import sys
import time
from bisect import bisect_right
from collections import defaultdict

import pons

from dcep.core.units import SECOND, nanoseconds
from dcep.net.network import NOBODY
from dcep.study.compose import run_config

MESSAGES, SIZE = 500, 1000
TRANSFER_S = 0.0015  # what 1,000 bytes take on dcep's radio
BOUND_POINTS = 5
HEADER = "| Contacts | Nodes | Lasts | Possible, % | PONS, % | dcep, % | Delay, s | Transfers | CPU, s |"


class Plan(pons.CommonContactPlan):
    """Indexed, as PONS's own plans search every contact for each pair of nodes at each scan."""

    def __init__(self, contacts):
        self._edges = defaultdict(list)
        for a, b, up_s, down_s in contacts:
            self._edges[a, b] += up_s, down_s
            self._edges[b, a] += up_s, down_s

    def has_contact(self, simtime, node1, node2):
        return bisect_right(self._edges.get((node1, node2), ()), simtime) % 2 == 1

    def loss_for_contact(self, simtime, node1, node2):
        return 0.0

    def tx_time_for_contact(self, simtime, node1, node2, size):
        return TRANSFER_S

    def __deepcopy__(self, memo):
        return self

    def __hash__(self):
        return id(self)


def in_pons(nodes, contacts, messages, duration_s):
    """The number delivered, their mean delay, and the number of transfers."""
    network = pons.NetworkSettings("plan", range=0, contactplan=Plan(contacts))
    hosts = pons.generate_nodes(nodes, net=[network], router=pons.EpidemicRouter())
    simulation = pons.NetSim(duration_s, hosts, config={"movement_logger": False, "peers_logger": False})

    def create():
        for id, (time_s, origin, destination) in enumerate(messages):
            yield simulation.env.timeout(time_s - simulation.env.now)
            hosts[origin].router.add(
                pons.Message(f"M{id}", origin, destination, SIZE, time_s, ttl=duration_s)
            )

    with contextlib.redirect_stdout(io.StringIO()):
        simulation.setup()
        simulation.env.process(create())
        simulation.run()
    found = simulation.routing_stats
    return found["delivered"], found["latency_avg"], found["relayed"]


def in_dcep(model, topology, messages, duration_s):
    network, delays, transfers = model.build(topology, seed=1), [], 0

    def advance(until_s):
        nonlocal transfers
        while True:
            time_ns, id = network.dtn.advance(nanoseconds(until_s))
            if id != NOBODY:
                delays.append(time_ns / SECOND - messages[id][0])
                continue
            done, hops = not network.log_due, network.take_hops()
            transfers += int(((hops["message_id"] >= 0) & (hops["outcome"] == 0)).sum())
            if done:
                return

    for id, (time_s, origin, destination) in enumerate(messages):
        advance(time_s)
        network.dtn.carry(id, origin, destination, SIZE, tag=2)
    advance(duration_s)
    return len(delays), statistics.fmean(delays), transfers


def possible(contacts, messages):
    """How many have a path in time."""
    around = defaultdict(list)
    for a, b, up_s, down_s in contacts:
        around[a].append((b, up_s, down_s))
        around[b].append((a, up_s, down_s))
    count = 0
    for start_s, origin, destination in messages:
        reached, frontier = set(), [(start_s, origin)]
        while frontier:
            time_s, node = heapq.heappop(frontier)
            if node not in reached:
                reached.add(node)
                for other, up_s, down_s in around[node]:
                    if time_s < down_s and other not in reached:
                        heapq.heappush(frontier, (max(time_s, up_s), other))
        count += destination in reached
    return count


def row(name, duration_s, **values):
    """Messages begin throughout, so the later ones are cut off and no ratio is simply 1."""
    config = run_config({"network": "epidemic", "network.lifetime_s": duration_s, **values})
    scenario, model = config.scenario, config.network
    topology = model.connect(scenario.movement(1, duration_s), scenario.range_m, duration_s)
    links, chance = topology.links, random.Random(1)
    times_s = (links.up_ns / SECOND).tolist(), (links.down_ns / SECOND).tolist()
    contacts = list(zip(links.a.tolist(), links.b.tolist(), *times_s, strict=True))
    starts_s = sorted(chance.uniform(0, duration_s) for _ in range(MESSAGES))
    messages = [(start_s, *chance.sample(range(links.nodes), 2)) for start_s in starts_s]
    model.build(topology, seed=1)  # loads the compiled code

    results = []
    for simulate, *arguments in (in_pons, links.nodes, contacts), (in_dcep, model, topology):
        started = time.process_time()
        results.append((*simulate(*arguments, messages, duration_s), time.process_time() - started))
    (theirs, ours), delays, transfers, cpu = zip(*results, strict=True)
    percents = (f"{100 * count / MESSAGES:.1f}" for count in (possible(contacts, messages), theirs, ours))
    cells = [name, links.nodes, f"{duration_s:,} s", *percents]
    cells += [
        "{:,.0f} → {:,.0f}".format(*delays),
        "{:,} → {:,}".format(*transfers),
        "{:.2f} → {:.2f}".format(*cpu),
    ]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return math.fabs(theirs - ours) * 100 / MESSAGES <= BOUND_POINTS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*", help="contact traces, of which the first two days are played")
    logging.disable(logging.INFO)
    arguments = parser.parse_args()
    print(HEADER, "| --- |" + " ---: |" * 8, sep="\n")
    lengths_s = {"hm_ld_ruins": 900, "hm_hd_ruins": 900, "hm_hd_avalanche": 3600, "lm_ld": 7200}
    agree = [row(f"`{name}`", duration_s, scenario=name) for name, duration_s in lengths_s.items()]
    agree += [row(path.rpartition("/")[2], 172_800, **{"scenario.trace": path}) for path in arguments.traces]
    sys.exit(not all(agree))
