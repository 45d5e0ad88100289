"""What explaining a run costs beside simulating it, over samples of every study and some hard runs.

`python benchmarks/explain.py [RUNS_PER_STUDY]`. Both are CPU time in one warm process: simulating includes
writing the run's rows, and explaining includes reading them from the archive. It fails on an unknown cause.
"""

import gc
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from sweeps import PAPERS, UNPAID

from dcep.analysis.explanation.misses import explain
from dcep.archive.reader import Archive
from dcep.archive.runlog import RunLog
from dcep.study.reading import logged_run, regenerating_command
from dcep.study.single import run_once

REFERENCE = Path(__file__).parents[1] / "results" / "reference"
_LOSSY = [*PAPERS, "scenario.speed=1", "workload=poisson", "workload.period_s=1", "workload.duration_s=600"]
HARD = {
    "a million hops": [*PAPERS, "placement=centralized", UNPAID, "query=hs_hc", "workload.rounds=665"],
    "every combination": [*_LOSSY, "query.text=D & F within 30s select each reuse"],
    "sliding windows": [*_LOSSY, "query.text=avg(D.value, 120s) > 40 -> F reuse"],
    "no hop is cheaper": [*_LOSSY, "query.text=D -> F within 5s", "network=ideal", "scenario.range_m=12"],
}


def measure(overrides, out):
    """The seconds of simulating and of explaining, and the misses."""
    gc.collect()  # or one that is due falls into either time, and takes longer than a short run
    metrics = run_once(overrides, out)
    gc.collect()
    started = time.process_time()
    explanation, *_ = explain(logged_run(Archive(out), None)).values()
    explaining_s = time.process_time() - started
    unknown = sum(rows.filter(root_cause="unknown").height for rows in explanation[:3])
    if unknown or explanation.missed.height != metrics["expected"] - metrics["true_positives"]:
        sys.exit(f"not explained: dcep run {shlex.join(overrides)}")
    return Archive(out).timings()["cpu_s"].item(), explaining_s, explanation.missed.height


def samples(count):
    """Of the runs that missed something."""
    for path in sorted(REFERENCE.glob("*/sweeps.parquet")):
        archive = Archive(path.parent)
        lossy = archive.summary("metrics").filter(pl.col("true_positives") < pl.col("expected"))
        runs = archive.summary("runs").join(lossy, on="run_id", how="semi", maintain_order="left")
        if runs.height and "kind" not in archive.json("study.json"):  # an experiment's are no `dcep run`
            rows = runs.sample(min(count, runs.height), seed=1).iter_rows(named=True)
            yield (
                path.parent.name,
                [shlex.split(regenerating_command(RunLog(archive, row)))[2:-2] for row in rows],
            )


def main(count, out):
    for _ in range(2):  # loads the compiled code
        measure([], out)
    print("| Runs | Count | Misses | Simulating, s | Explaining, s | Ratio | Median ratio | Worst ratio |")
    print("| --- |" + " ---: |" * 7)
    for name, runs in [*samples(count), *((name, [overrides]) for name, overrides in HARD.items())]:
        simulating, explaining, misses = zip(*(measure(overrides, out) for overrides in runs), strict=True)
        ratios = [a / b for a, b in zip(explaining, simulating, strict=True)]
        totals = sum(simulating), sum(explaining), sum(explaining) / sum(simulating)
        figures = " | ".join(f"{each:.2f}" for each in (*totals, statistics.median(ratios), max(ratios)))
        print(f"| {name} | {len(runs)} | {sum(misses):,} | {figures} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 40, Path(folder) / "run")
