"""How the kernel's CPU time and memory grow with nodes at constant density, and with simulated time.

Nodes move by random waypoint at 0.75 m/s with some seven neighbours each, and each sends a datagram
to a random other one every five seconds. Every measurement has a process of its own.
"""

import argparse
import math
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from dcep.core.movement import Movement
from dcep.core.units import SECOND
from dcep.net.network import NOBODY, Topology
from dcep.net.networks.radio import Olsr
from dcep.scenario.links import links_in_range
from dcep.sim.validation.replay import load_compiled_code

SQUARE_METRES_PER_NODE = 200
RANGE_M = 20
SPEED = 0.75
WARM_UP_S = 30
SEND_INTERVAL_S = 5


def random_waypoint(nodes, duration_s, rng):
    side, tracks = math.sqrt(SQUARE_METRES_PER_NODE * nodes), []
    for _ in range(nodes):
        track = [(0.0, *rng.uniform(0, side, 2))]
        while track[-1][0] < duration_s:
            there = rng.uniform(0, side, 2)
            track.append((track[-1][0] + math.dist(track[-1][1:], there) / SPEED, *there))
        tracks.append(track)
    return Movement.from_tracks(tracks)


def measure(nodes, duration_s):
    """CPU seconds, routing messages and data frames received, and the process's peak megabytes."""
    rng = np.random.default_rng(1)
    movement = random_waypoint(nodes, duration_s, rng)
    load_compiled_code()
    start = time.process_time()
    topology = Topology(links_in_range(movement, RANGE_M, duration_s), movement, RANGE_M)
    network, message_id = Olsr(kind="olsr").build(topology, seed=1), 0
    for period_s in range(WARM_UP_S, duration_s, SEND_INTERVAL_S):
        times = np.sort(rng.integers(SEND_INTERVAL_S * SECOND, size=nodes)) + period_s * SECOND
        origins = rng.permutation(nodes)
        destinations = (origins + rng.integers(1, nodes, size=nodes)) % nodes
        for time_ns, origin, destination in np.column_stack([times, origins, destinations]).tolist():
            while network.advance(time_ns) != (time_ns, NOBODY):
                if network.log_due:
                    network.take_hops()
            network.send(message_id, origin, destination, 200)
            message_id += 1
    cpu_s, totals = time.process_time() - start, network.totals()
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return cpu_s, totals["messages_received"] + totals["data_received"], peak_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", metavar="NODES:SECONDS")
    sizes = parser.parse_args().sizes or ["30:3000", "30:30000", "100:600", "300:300", "1000:120"]
    print("| Nodes | Simulated, s | CPU, s | Received, millions | ns each | Peak memory, MB |")
    print("| ---: |" + " ---: |" * 5)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for size in sizes:
            nodes, duration_s = map(int, size.split(":"))
            cpu_s, received, peak_mb = pool.submit(measure, nodes, duration_s).result()
            costs = f"{cpu_s:.2f} | {received / 1e6:.1f} | {1e9 * cpu_s / received:.0f} | {peak_mb:.0f}"
            print(f"| {nodes:,} | {duration_s:,} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
