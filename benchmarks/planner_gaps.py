"""How far each planner's usage is above the least that enumeration finds, on small static graphs.

python benchmarks/planner_gaps.py > docs/measurements/planner_gaps.csv
"""

import random
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

import dcep

PLANNERS = [
    *("integer_program", "optimal", "multi_sink", "bellman_ford", "fermat", "neighbor_exploration"),
    *("planned_migration", "mobility_aware", "mopa", "relaxation", "producer_consumer"),
]
SEEDS, NODES, SECONDS = range(101, 121), 10, 20
QUERY = "(A & B) -> (C & D) within 5s"
LEAVES, PARENTS = {0: "A", 1: "B", 3: "C", 4: "D"}, {0: 2, 1: 2, 2: 6, 3: 5, 4: 5, 5: 6}  # 6 is the root


def case(seed: int, folder: Path) -> tuple[dict, np.ndarray]:
    """A random tree of cables with two more, its roles and rates; and the hops between its nodes."""
    chance = random.Random(seed)
    edges = {(chance.randrange(max(0, node - 3), node), node) for node in range(1, NODES)}
    edges = sorted(edges | {tuple(sorted(chance.sample(range(NODES), 2))) for _ in range(2)})
    (path := folder / f"{seed}.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in edges))
    sink, *sources = chance.sample(range(NODES), 5)
    keys = {
        **{"scenario": "lm_hd_chain", "scenario.nodes": NODES, "scenario.sink": sink, "seed": seed},
        "scenario.sources": dict(zip("ABCDEF", [*sources, sink, sink], strict=True)),
        **{"network": "wired", "network.edges": str(path), "query.text": QUERY},
        **{"workload": "periodic", "workload.duration_s": SECONDS},
        "workload.period_s_by_stream": {stream: round(chance.uniform(0.5, 4), 2) for stream in "ABCD"},
    }
    graph = csr_array(([1] * len(edges), tuple(zip(*edges, strict=True))), (NODES, NODES))
    return keys, shortest_path(graph, directed=False).astype(np.int32)


def usage(hosts: list, keys: dict, hops: np.ndarray, events: dict) -> np.ndarray:
    """In events times hops. Each operator's host may be an array."""
    ends = [(leaf, hosts[id], keys["scenario.sources"][leaf]) for id, leaf in LEAVES.items()]
    ends += [(id, hosts[id], hosts[parent]) for id, parent in PARENTS.items()]
    return sum(events[key] * hops[a, b] for key, a, b in [*ends, (6, hosts[6], keys["scenario.sink"])])


def gaps(seed: int, folder: Path) -> list[tuple]:
    keys, hops = case(seed, folder)
    counted = dcep.run(keys | {"placement": "centralized"})
    events = dict(counted.table("readings").collect().group_by("stream").len().rows())
    events |= dict.fromkeys(range(7), 0) | dict(
        counted.table("events").collect().group_by("operator_id").len().rows()
    )
    keys["objective.declared_hz"] = {str(key): count / SECONDS for key, count in events.items()}
    everywhere = np.ix_(*[range(NODES)] * 7)
    usages = usage(everywhere, keys, hops, events)
    apart = np.ones(usages.shape, bool)
    for one, other in combinations(everywhere, 2):
        apart &= one != other
    rows = []
    for capacity, least in (None, usages.min()), (1, usages[apart].min()):
        for planner in PLANNERS:
            run = dcep.run(keys | {"constraints.capacity": capacity, "placement": planner})
            hosts = run.table("hosts").collect().sort("operator_id")["node"].to_list()
            rows.append((planner, capacity, usage(hosts, keys, hops, events) / least - 1 if hosts else None))
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = [row for seed in SEEDS for row in gaps(seed, Path(scratch))]
    gap = pl.col("gap")
    (
        pl.DataFrame(found, {"planner": pl.String, "capacity": pl.Int64, "gap": pl.Float64}, orient="row")
        .group_by("planner", "capacity", maintain_order=True)
        .agg(graphs=pl.len(), placed=gap.count(), exact=(gap == 0).sum(), mean_gap=gap.mean(), most=gap.max())
        .write_csv(sys.stdout, float_precision=3)
    )
