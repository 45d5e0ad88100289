"""Whole runs on thousands of moving nodes at the default density, as in docs/scale.md."""

import sys

from harness import DCEP, Row, benchmark, measure

SQUARE_METRES_PER_NODE = 200
# The speed, and how far the sources A and C stand from the sink. OLSR keeps no long route up.
SETTINGS = {"aodv": (1, 120), "olsr": (0.25, 30)}


def run(folder, network, nodes):
    """Its cost and its metrics. The sources read for 320 s."""
    middle = round((SQUARE_METRES_PER_NODE * nodes) ** 0.5 / 2)
    speed, away_m = SETTINGS[network]
    overrides = [
        f"network={network}",
        "scenario=random_walk",
        f"scenario.speed={speed}",
        f"scenario.nodes={nodes}",
        f"scenario.width_m={2 * middle}",
        f"scenario.height_m={2 * middle}",
        f"scenario.sink_at=[{middle},{middle}]",
        f"scenario.sources_at.A=[{middle - away_m},{middle}]",
        f"scenario.sources_at.C=[{middle + away_m},{middle}]",
        "workload.rounds=8",
        "scenario.drain_s=30",
    ]
    out = folder / f"{network}_{nodes}"
    cost = measure(*DCEP, "run", *overrides, "--out", out, cwd=folder)
    metrics = dict(line.split(maxsplit=1) for line in cost.printed.splitlines())
    if not int(metrics["true_positives"]):
        sys.exit(f"the query on {nodes} nodes over {network} has delivered nothing")
    return cost, metrics


def rows(folder, network, nodes, most_s):
    """The growth is of what a run costs beyond a small one, so that start-up does not hide it."""
    least, fewer = 400, nodes // 2
    run(folder / "compiling", network, least)
    (base, of_base), *larger = (run(folder, network, each) for each in (least, fewer, nodes))
    name, (cost, metrics) = f"{nodes:,} nodes over {network.upper()}", larger[-1]
    delivered = f"{metrics['true_positives']} of {metrics['expected']} events delivered"
    yield Row(f"{name}, {delivered}", "s", cost.wall_s, at_most=most_s)
    yield Row("its memory", "MB", cost.peak_mb, at_most=4000)
    few, many = (
        1e9 * (cost.cpu_s - base.cpu_s) / (int(own["beacon_bytes"]) - int(of_base["beacon_bytes"]))
        for cost, own in larger
    )
    yield Row("its time for a byte of routing", "CPU ns", many, few, f"{fewer:,} nodes")


@benchmark(long=True)
def large_networks(folder):
    """A query on 10,000 nodes over AODV, and on 2,000 over OLSR."""
    (folder / "compiling").mkdir()
    yield from rows(folder, "aodv", 10_000, most_s=600)
    yield from rows(folder, "olsr", 2_000, most_s=None)
