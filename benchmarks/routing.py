"""Ranks all policies on connected networks under OLSR and AODV.

    python benchmarks/routing.py > docs/measurements/routing.csv

The policies are untuned and unicast. Each run is made twice, with only its network changed.
"""

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import polars as pl
from scipy.stats import kendalltau
from transports import metrics_of

from dcep.analysis.statistics import mean
from dcep.study.compose import run_config
from dcep.study.grid import Grid

COMMON = [
    "placement=centralized,topology_tree,heuristic,remote_areas,one_hop_neighbors,producer_consumer,random,"
    "optimal,bellman_ford,relaxation,mopa,neighbor_exploration,fermat",
    *("placement.broadcast=false", "network=olsr,aodv", "seed=range(1,11)"),
    *("middleware.marker_interval_s=10", "linger_s=10", "log.level=metrics"),
]
SMALL = [
    *("query=ls_hc,mixed_hc,hs_hc", "workload.period_s=5,5,1", "workload.rounds=30,30,5"),
    *("zip=[query,workload.period_s,workload.rounds]", "scenario.drain_s=60"),
]
HEAVY = [
    "query=ls_hc",
    "workload.rounds=300",
    "workload.payload_bytes=1000",
    "exclude={placement:one_hop_neighbors}",
]
CLASSES = {
    "lm_hd": SMALL,
    "fast": [*SMALL, "scenario.speed=1"],
    "streams": [*HEAVY, "adaptation=threshold", "scenario.drain_s=60"],
    "still": [*HEAVY, "scenario.speed=0"],
}
COSTS = "overhead_bytes", "air_bytes"
MEANS = "delay_mean_s", "delivery_ratio", "placed_in_time"
CELL = ["sweep", "network", "query", "seed"]


def measured(point):
    return metrics_of(run_config(point)).select(*COSTS, *MEANS)


def both_networks():
    points = [(name, at) for name, own in CLASSES.items() for at in Grid.parse([*COMMON, *own]).points({})]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        metrics = pl.concat(pool.map(measured, (at for _, at in points)), how="vertical_relaxed")
    keys = pl.DataFrame(
        [{"sweep": name} | {key: at[key] for key in (*CELL[1:], "placement")} for name, at in points]
    )
    return keys.hstack(metrics)


def ratio(runs, cost):
    """To producer_consumer: the geometric mean, with each seed as one sample, and its 95 % interval."""
    logs = runs.group_by("seed", maintain_order=True).agg(
        (pl.col(cost) / pl.col(f"{cost}_right")).log().mean()
    )
    names = (f"{cost.removesuffix('_bytes')}_{end}" for end in ("ratio", "low", "high"))
    # Only runs that all equal their reference have no interval.
    return {name: math.exp(log or 0) for name, log in zip(names, mean(logs[cost].to_list()), strict=False)}


def main():
    runs = both_networks()
    runs = runs.join(runs.filter(placement="producer_consumer"), on=CELL, maintain_order="left")
    keys = "sweep", "network", "placement"
    table = pl.DataFrame(
        dict(zip(keys, key, strict=True))
        | ratio(own, COSTS[0])
        | ratio(own, COSTS[1])
        | own.select(MEANS).mean().row(0, named=True)
        for key, own in runs.group_by(keys, maintain_order=True)
    )
    sys.stdout.write(
        table.sort("sweep", "network", "overhead_ratio", "placement").write_csv(float_precision=3)
    )
    for (sweep,), own in (
        table.filter(pl.col("placement") != "optimal").sort(keys).group_by("sweep", maintain_order=True)
    ):
        for measure in "overhead_ratio", "air_ratio", "delay_mean_s":
            tau = kendalltau(own.filter(network="olsr")[measure], own.filter(network="aodv")[measure])
            print(f"{sweep}: Kendall's tau of {measure} is {tau.statistic:.2f}", file=sys.stderr)


if __name__ == "__main__":
    main()
