"""What the transports cost, against the papers' fixed timer: transports.py [FIRST_SEED [TRANSPORT ...]]."""

import statistics
import sys
from collections import defaultdict

import polars as pl

from dcep.analysis.metrics import summary_tables
from dcep.archive.schema import RUN_TABLES
from dcep.sim.run import simulate
from dcep.study.compose import run_config
from dcep.study.overrides import one_value_each

SEEDS = 10
WORKLOADS = [
    "query=mixed_hc workload.rounds=20 placement=heuristic",
    "scenario.speed=1 query=hs_hc workload.rounds=5 placement=heuristic",
    "scenario.speed=1 query=ls_hc workload.rounds=40 placement=centralized",
    "query=generated query.complexity=3 workload.duration_s=200 placement=topology_tree",
]


def metrics(*overrides):
    return metrics_of(run_config(one_value_each([*overrides, "buffer_s=inf", "log.level=metrics"])))


def metrics_of(config):
    chunks = defaultdict(list)
    simulate(config, lambda table, frame: chunks[table].append(frame))
    tables = {name: pl.concat([pl.DataFrame(schema=of), *chunks[name]]) for name, of in RUN_TABLES.items()}
    tables["runs"] = pl.DataFrame({"seed": [config.seed]})
    return summary_tables(lambda name: tables[name].lazy().with_columns(run_id=pl.lit("run")))["metrics"]


def means(workload, transport, seeds):
    runs = pl.concat(metrics(*workload.split(), f"transport={transport}", f"seed={seed}") for seed in seeds)
    return runs.drop("run_id").mean().row(0, named=True)


def main(first_seed="1", *transports):
    seeds, ratios = range(int(first_seed), int(first_seed) + SEEDS), defaultdict(list)
    print("| Overrides | Transport | Overhead, B | Ratio | Delay, s | Ratio | Delivery | False |")
    print("| --- | --- |" + " ---: |" * 6)
    for workload in WORKLOADS:
        fixed = means(workload, "fixed_timer", seeds)
        for transport in "fixed_timer", *(transports or ("adaptive", "hop_by_hop")):
            own = fixed if transport == "fixed_timer" else means(workload, transport, seeds)
            cost, delay = (own[name] / fixed[name] for name in ("overhead_bytes", "delay_mean_s"))
            ratios[transport].append(cost)
            print(
                f"| {f'`{workload}`' * (own is fixed)} | `{transport}` | {own['overhead_bytes']:,.0f} "
                f"| {cost:.2f} | {own['delay_mean_s']:.1f} | {delay:.2f} "
                f"| {own['delivery_ratio']:.3g} | {own['false_positives']:g} |",
                flush=True,
            )
    for transport, own in list(ratios.items())[1:]:
        print(f"{transport}: {statistics.geometric_mean(own):.2f} of the bytes in the geometric mean")


if __name__ == "__main__":
    main(*sys.argv[1:])
