"""Writes the synthetic cases beside this file. `record.py` then runs ns-3 on them.

Unless a case brings traffic of its own, node 0 is the sink and nodes 1-6 are the sources. Those seven
never move.
"""

import json
import math
import random
from functools import partial
from pathlib import Path

SOURCES = range(1, 7)
WARM_UP_S = 40
DRAIN_S = 10


def anchors(seed, width, height):
    """Sink on the left; sources in six steps from near to far, at seeded heights."""
    rng = random.Random(f"anchors {seed}")
    heights = [0.5] + [rng.uniform(0.15, 0.85) for _ in SOURCES]
    return [(round(width * (0.15 + 0.7 * i / 6), 2), round(height * y, 2)) for i, y in enumerate(heights)]


def point(rng, area):
    return tuple(round(rng.uniform(0, side), 2) for side in area)


def scattered(seed, nodes, area, speed, duration):
    """Anchors plus nodes placed uniformly which, if speed > 0, move by random waypoint."""
    starts, legs = anchors(seed, *area), []
    for node in range(len(starts), nodes):
        rng = random.Random(f"node {seed} {node}")  # same waypoints at every speed

        here, time = point(rng, area), 0.0
        starts.append(here)
        while speed and time < duration:
            there = point(rng, area)
            legs.append((time, node, *there))
            # Rounded up, so that a leg never starts before the previous one has ended.
            time = math.ceil((time + math.dist(here, there) / speed) * 1e6) / 1e6
            here = there
    return starts, sorted(legs)


def lattice(columns, rows, spacing, source_cells):
    """Sink in cell (0, 0), sources in the given cells, relays in all others."""
    cells = [(0, 0), *source_cells]
    cells += [(x, y) for y in range(rows) for x in range(columns) if (x, y) not in cells]
    return [(x * spacing, y * spacing) for x, y in cells]


def instants(rng, rate, duration):
    """One uniform instant in every 1/rate slot."""
    slots = round((duration - DRAIN_S - WARM_UP_S) * rate)
    return [WARM_UP_S + (k + rng.random()) / rate for k in range(slots)]


def flows(seed, pairs, rate, duration, payload):
    """Rows of (time, source, destination, bytes), with each pair sending at `rate`."""
    rng = random.Random(f"traffic {seed}")
    return sorted((time, *pair, payload) for pair in pairs for time in instants(rng, rate, duration))


def any_to_any(seed, nodes, rate, duration):
    """Each datagram between two random nodes, and of a random size."""
    rng = random.Random(f"traffic {seed}")
    times = instants(rng, rate, duration)
    return [(time, *rng.sample(range(nodes), 2), rng.randrange(20, 1500)) for time in times]


def bursts(sources, length, period, duration, payload):
    """All sources send `length` datagrams to node 0 at the same instant, every `period` seconds."""
    times = range(WARM_UP_S, duration - DRAIN_S, period)
    return [(time, source, 0, payload) for time in times for source in sources for _ in range(length)]


def write(
    name,
    description,
    seed,
    nodes=30,
    area=(100, 60),
    range_m=20,
    speed=0,
    duration=300,
    rate=1,
    payload=200,
    starts=None,
    traffic=None,
    **stack,
):
    """`stack` has the keys routing, radio and network of case.json."""
    legs = []
    if starts is None:
        starts, legs = scattered(seed, nodes, area, speed, duration)
    else:
        nodes, area = len(starts), [max(axis) for axis in zip(*starts, strict=True)]
    case = {"description": description, "nodes": nodes, "range_m": range_m, "duration_s": duration}
    case |= {"area": list(area), "speed": speed, "seed": seed}
    if traffic is None:
        traffic = flows(seed, [(source, 0) for source in SOURCES], rate, duration, payload)
        case |= {"rate_per_source": rate, "payload_bytes": payload}
    folder = Path(__file__).parent / name
    folder.mkdir(exist_ok=True)
    (folder / "case.json").write_text(json.dumps(case | stack, indent=1) + "\n")
    with (folder / "movement.ns2").open("w") as out:
        for node, (x, y) in enumerate(starts):
            for axis, value in zip("XYZ", (x, y, 0), strict=True):
                print(f"$node_({node}) set {axis}_ {value:.2f}", file=out)
        for time, node, x, y in legs:
            print(f'$ns_ at {time:.6f} "$node_({node}) setdest {x:.2f} {y:.2f} {speed:.2f}"', file=out)
    with (folder / "traffic.csv").open("w") as out:
        print("id,time_s,src,dst,bytes", file=out)
        for number, (time, *rest) in enumerate(traffic):
            print(number, f"{time:.6f}", *rest, sep=",", file=out)


def to_one_sink():
    # Seeds were chosen from the geometry alone, before any ns-3 run: the first with ideal
    # connectivity >= 0.9 (wide15 0.75, sparse30 0.15) where at most two sources (wide15 three)
    # reach the sink without mobile relays. The load layouts are fully connected.
    chain = lattice(20, 1, 15, [(x, 0) for x in (1, 2, 4, 8, 12, 19)])
    write("chain20", "Static chain, sources at 1, 2, 4, 8, 12 and 19 hops", 1, starts=chain)
    for name, speed in ("v025", 0.25), ("v075", 0.75), ("v2", 2):
        write(f"rwp30_{name}", f"Random waypoint at {speed} m/s", 1, speed=speed)
    write("rwp50_v025", "Random waypoint at 0.25 m/s, denser", 1, nodes=50, speed=0.25)
    write("sparse30", "Random waypoint in a long strip, often partitioned", 230, area=(300, 60), speed=2)
    write("wide15", "Random waypoint, few nodes, long range", 7, 15, (1500, 800), range_m=250, speed=2)
    for rate in 10, 40, 120:
        description = f"Static connected layout, 1000 bytes at {rate}/s per source for 20 s"
        write(f"load{rate}", description, 3, duration=70, rate=rate, payload=1000)
    description = "Timing case: 100 nodes at the density of rwp30"
    write("rwp100_v025", description, 7001, nodes=100, area=(182.6, 109.5), speed=0.25)


def other_shapes():
    # From here on, seeds simply count up.
    grid, chain, cell = lattice(6, 6, 15, []), lattice(8, 1, 15, []), lattice(4, 3, 4, [])
    write(
        "any_grid36",
        "Static 6 x 6 grid, any node to any",
        11,
        duration=100,
        starts=grid,
        traffic=any_to_any(11, 36, 30, 100),
    )
    write(
        "any_rwp40_v1",
        "Random waypoint at 1 m/s, any node to any",
        12,
        40,
        (100, 100),
        25,
        1,
        200,
        traffic=any_to_any(12, 40, 10, 200),
    )
    write(
        "any_rwp25_v15",
        "Random waypoint at 15 m/s, any node to any",
        13,
        25,
        (1000, 600),
        250,
        15,
        200,
        traffic=any_to_any(13, 25, 10, 200),
    )
    write("dense40_v1", "Random waypoint with some 18 neighbours each", 14, 40, (55, 45), 20, 1, 200)
    write(
        "burst_rwp30",
        "Twelve sources send three datagrams each at one instant",
        15,
        speed=0.25,
        duration=200,
        traffic=bursts(range(1, 13), 3, 3, 200, 200),
    )
    write(
        "load_cell12",
        "Eleven senders saturate one cell",
        16,
        duration=54,
        starts=cell,
        traffic=flows(16, [(source, 0) for source in range(1, 12)], 100, 54, 1000),
    )
    write(
        "load_chain8",
        "Two opposed flows saturate a chain",
        17,
        duration=60,
        starts=chain,
        traffic=flows(17, [(0, 7), (7, 0)], 150, 60, 1000),
    )
    write(
        "load_rwp30_v1",
        "Random waypoint at 1 m/s, any node to any at 150/s",
        18,
        speed=1,
        duration=75,
        traffic=any_to_any(18, 30, 150, 75),
    )
    write(
        "load_overflow",
        "One burst of 1,500 datagrams, three times the queue",
        19,
        duration=60,
        starts=chain,
        traffic=bursts([2], 1500, 10, 60, 100),
    )


def options():
    grid = lattice(5, 3, 15, [(4, 0), (4, 1), (4, 2), (3, 2), (2, 2), (2, 1)])
    for seed, (name, rate, network) in enumerate(
        [
            ("1mbps", 8, {"data_rate_mbps": 1}),
            ("2mbps", 14, {"data_rate_mbps": 2, "broadcast_rate_mbps": 2}),
            ("5mbps", 30, {"data_rate_mbps": 5.5, "broadcast_rate_mbps": 11}),
            ("queue", 50, {"queue_packets": 5}),
            ("lifetime", 50, {"queue_lifetime_s": 0.05}),
            ("attempts", 30, {"max_attempts": 2}),
        ],
        start=21,
    ):
        write(
            f"load_{name}",
            "Static 5 x 3 grid near saturation",
            seed,
            duration=60,
            rate=rate,
            payload=1000,
            starts=grid,
            network=network,
        )
    for seed, (name, network) in enumerate(
        [
            ("fast", {"hello_interval_s": 0.5, "tc_interval_s": 1}),
            ("slow", {"hello_interval_s": 4, "tc_interval_s": 10}),
            ("hops", {"hop_limit": 3}),
            ("fading", {"edge_loss": 0.5}),
            ("fading_deep", {"edge_loss": 0.9, "path_loss_exponent": 2}),
        ],
        start=31,
    ):
        write(
            f"option_{name}",
            "Random waypoint at 0.75 m/s",
            seed,
            range_m=25,
            speed=0.75,
            duration=200,
            network=network,
        )


def radio(standard, mbps, tx_dbm, exponent, nakagami_m=0):
    """The arguments of `write` for a channel by received power."""
    loss_db = {"b": 40.05, "a": 46.68, "p": 47.86}[standard]
    keys = {"standard": f"80211{standard}", "data_rate_mbps": mbps, "tx_power_dbm": tx_dbm}
    keys |= {"path_loss_exponent": exponent, "reference_loss_db": loss_db, "nakagami_m": nakagami_m}
    return {"range_m": round(10 ** ((tx_dbm - loss_db + 82) / 10 / exponent), 1), "radio": keys}


def by_power():
    far = [(4, 0), (4, 1), (4, 2), (3, 2), (2, 2), (2, 1)]
    write(
        "a_olsr_48mbps",
        "802.11a at 48 Mb/s, which fails on links that HELLOs still cross",
        41,
        20,
        (110, 60),
        speed=1,
        duration=100,
        rate=2,
        **radio("a", 48, 20, 3),
    )
    write(
        "a_olsr_load_hidden",
        "802.11a at 18 Mb/s: two opposed flows on a chain of hidden senders",
        42,
        duration=55,
        starts=lattice(7, 1, 28, []),
        traffic=flows(42, [(0, 6), (6, 0)], 180, 55, 1000),
        **radio("a", 18, 16, 3.5),
    )
    write(
        "p_olsr_load_3mbps",
        "802.11p at 3 Mb/s: a static 5 x 3 grid near saturation",
        43,
        duration=60,
        rate=20,
        payload=500,
        starts=lattice(5, 3, 100, far),
        **radio("p", 3, 23, 2.7),
    )
    write(
        "p_olsr_fading_deep",
        "802.11p at 12 Mb/s, in fading deeper than Rayleigh's",
        44,
        20,
        (1200, 500),
        speed=20,
        duration=100,
        rate=2,
        payload=600,
        **radio("p", 12, 17, 2, 0.6),
    )
    write(
        "p_aodv_fading",
        "802.11p at 4.5 Mb/s under AODV, in Rayleigh fading",
        45,
        20,
        (700, 300),
        speed=15,
        duration=100,
        rate=2,
        routing="aodv",
        **radio("p", 4.5, 20, 2.4, 1),
    )
    write(
        "a_aodv_any",
        "802.11a at 24 Mb/s under AODV, in light fading, any node to any",
        46,
        20,
        (260, 140),
        speed=3,
        duration=80,
        traffic=any_to_any(46, 20, 15, 80),
        routing="aodv",
        **radio("a", 24, 18, 2.7, 4),
    )
    write(
        "b_olsr_load_fading",
        "802.11b by received power, in fading: a static 5 x 3 grid near saturation",
        47,
        duration=60,
        rate=20,
        payload=1000,
        starts=lattice(5, 3, 50, far),
        **radio("b", 11, 15, 3, 2),
    )


def on_demand():
    aodv = partial(write, routing="aodv")
    line = lattice(12, 1, 15, [(x, 0) for x in (1, 2, 4, 6, 9, 11)])
    aodv("aodv_chain12", "AODV on a static chain", 1, duration=150, starts=line)
    for name, speed in ("v025", 0.25), ("v2", 2):
        aodv(f"aodv_rwp30_{name}", f"AODV, random waypoint at {speed} m/s", 1, speed=speed, duration=150)
    traffic = any_to_any(51, 25, 5, 110)
    aodv(
        "aodv_any25_v15",
        "AODV at 15 m/s, any node to any",
        51,
        25,
        (1000, 600),
        250,
        15,
        110,
        traffic=traffic,
    )
    aodv("aodv_sparse25", "AODV in a long strip, often partitioned", 52, 25, (180, 50), speed=2, duration=150)
    traffic = bursts(range(1, 13), 4, 5, 110, 200)
    aodv("aodv_burst30", "AODV, bursts of twelve sources", 53, speed=1, duration=110, traffic=traffic)
    traffic = flows(54, [(0, node) for node in range(1, 25)], 0.5, 90, 200)
    aodv("aodv_fan25_v2", "AODV, one node to all others", 54, 25, speed=2, duration=90, traffic=traffic)
    grid = lattice(5, 3, 15, [(4, 0), (4, 1), (4, 2), (3, 2), (2, 2), (2, 1)])
    aodv("aodv_load_grid15", "AODV past saturation", 55, duration=58, rate=60, payload=1000, starts=grid)
    aodv("aodv_rwp60_v1", "AODV with 60 nodes at 1 m/s", 56, 60, (140, 85), speed=1, duration=90, rate=2)
    traffic = flows(58, [(node, 0) for node in range(1, 50)], 2, 70, 200)
    aodv("aodv_sink50_v1", "AODV, all nodes to one", 58, 50, (100, 70), speed=1, duration=70, traffic=traffic)


if __name__ == "__main__":
    to_one_sink()
    other_shapes()
    options()
    by_power()
    on_demand()
