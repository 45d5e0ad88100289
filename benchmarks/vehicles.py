"""What `dcep run` costs as a whole process with 200 vehicles that read ten times a second for 300 s."""

import sys
import tempfile
from pathlib import Path

import polars as pl
from harness import DCEP, measure

SIZE = ["scenario.nodes_at_once=200", "workload.period_s=0.1", "workload.duration_s=300"]
CASES = [
    *(("jams", placement) for placement in ("heuristic", "cloud", "roadside", "vehicles")),
    ("braking_chains", "roadside"),
    ("slow_vehicles", "vehicles"),
    ("slow_vehicles", "cloud"),
]


def run(*arguments):
    return measure(*DCEP, "run", "scenario=vehicular", *arguments, cwd=".")


def main(out, cases):
    run("scenario.nodes_at_once=50", "workload.duration_s=60", "--out", out)  # compiles, if need be
    print('Query,Placement,Readings,Event hops,"Run, CPU s","Process, CPU s","Peak, MB"')
    for query, placement in cases:
        _, cpu_s, megabytes, _ = run(*SIZE, f"query={query}", f"placement={placement}", "--out", out)
        counts = pl.read_parquet(Path(out, "metrics.parquet")).select("readings", "event_messages").row(0)
        run_s = pl.read_csv(Path(out, "timings.csv"))["cpu_s"].item()
        print(query, placement, *counts, *map(round, (run_s, cpu_s, megabytes)), sep=",", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder, [word.split(":") for word in sys.argv[1:]] or CASES)  # as jams:cloud
