"""Ranks all policies in the placement benchmark's connected classes under OLSR and AODV.

    python benchmarks/routing.py > docs/measurements/routing.csv

The runs under OLSR are those of the benchmark's reference. Each is repeated with only its network changed.
"""

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import polars as pl
from scipy.stats import kendalltau
from transports import metrics_of

from dcep.analysis.statistics import mean
from dcep.archive.reader import Archive
from dcep.locations import ROOT
from dcep.sim.config import RunConfig
from dcep.study.compose import run_config

CLASSES = {"lm_hd": "none", "fast": "none", "streams": "threshold", "still": "none"}  # with their adaptation
COSTS = "overhead_bytes", "air_bytes"
MEANS = "delay_mean_s", "delivery_ratio", "placed_in_time"
CELL = ["sweep", "network", "query", "seed"]


def over_aodv(stored):
    network = run_config({"network": "aodv"}).network
    config = RunConfig.model_validate(stored).model_copy(update={"network": network})
    return metrics_of(config).select(*COSTS, *MEANS)


def both_networks():
    archive = Archive(ROOT / "results" / "reference" / "policy_benchmark")
    runs = archive.summary("runs").join(archive.summary("sweeps"), on="run_id", maintain_order="left")
    adaptation = pl.col("sweep").replace_strict(CLASSES, default=None)
    runs = runs.filter(pl.col("adaptation") == adaptation, pl.col("scenario.nodes") == 30)
    olsr = runs.join(archive.summary("metrics"), on="run_id", maintain_order="left")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        aodv = pl.concat(pool.map(over_aodv, map(archive.config, runs.iter_rows(named=True))))
    aodv = runs.select(*CELL, "placement").with_columns(network=pl.lit("aodv")).hstack(aodv)
    return pl.concat([olsr.select(aodv.columns), aodv], how="vertical_relaxed")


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
