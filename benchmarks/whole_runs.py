"""What `dcep run` costs as a whole process: the first time, from then on, and if it simulates for long."""

import csv
import sys

from harness import DCEP, Row, benchmark, measure, release_1, side_by_side, warm_up

RUN = [*DCEP, "run", "--out", "run"]
REPEATS = 7
# Only a process's second run pays for nothing that is loaded on first use.
SIMULATING = """
from pathlib import Path
from dcep.study.single import run_once
for _ in range(3):
    run_once([], Path("again"))
"""


@benchmark()
def start_up(folder):
    """A warm `dcep run` beyond its simulation, and `dcep --help`."""
    warm_up(folder)
    side_by_side(sys.executable, "-c", SIMULATING, cwd=folder)
    timings = (folder / version / "again" / "timings.csv" for version in ("now", "before"))
    runs_s = [float(next(csv.DictReader(path.read_text().splitlines()))["cpu_s"]) for path in timings]
    costs = side_by_side(*RUN, cwd=folder, repeats=REPEATS)
    beyond_s = (cost.wall_s - run_s for cost, run_s in zip(costs, runs_s, strict=True))
    yield Row("a warm `dcep run`, beyond its simulation", "s", *beyond_s, at_most=1.5)
    yield Row("its memory", "MB", *(cost.peak_mb for cost in costs))
    costs = side_by_side(*DCEP, "--help", cwd=folder, repeats=REPEATS)
    yield Row("`dcep --help`", "s", *(cost.wall_s for cost in costs))


@benchmark()
def first_run(folder):
    """A `dcep run` that has to compile."""
    costs = side_by_side(*RUN, cwd=folder, NUMBA_CACHE_DIR=folder / "compiled")
    yield Row("the first `dcep run`, which compiles", "s", *(cost.wall_s for cost in costs), ratio=2)


@benchmark(long=True)
def long_run(folder):
    """A whole `dcep run` of `hs_hc` over 40,000 simulated seconds, with each hop in its log."""
    warm_up(folder)
    run = *RUN, "query=hs_hc", "workload.rounds=665", "buffer_s=0"
    before = measure(*run, cwd=folder / "before", tree=release_1())  # which has only `fixed_timer`
    costs = measure(*run, "transport=fixed_timer", cwd=folder / "now"), before
    yield Row("40,000 s of `hs_hc`", "CPU s", *(cost.cpu_s for cost in costs))
    yield Row("its memory", "MB", *(cost.peak_mb for cost in costs))
