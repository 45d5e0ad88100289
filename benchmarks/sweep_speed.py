"""Planning, two cores against one, and the report of a sweep whose runs are cached."""

import os
import sys

from harness import DCEP, Row, benchmark, measure, side_by_side
from sweeps import digests

PLAN = [sys.executable, "-m", "snakemake", "--dry-run", "--cores", "2"]
# The placement thesis's grid, of 10,000 runs.
GRID = [
    *("buffer_s=0", "workload.rounds=5", "scenario.nodes=30,35,40,45,50"),
    *("query=ls_lc,hs_lc,ls_hc,hs_hc", "placement=centralized,heuristic", "seed=range(250)"),
]
SIX_KEYS = [
    *("scenario=lm_hd_rwp,hm_hd_ruins,hm_ld_ruins", "scenario.nodes=15,30"),
    *("query=generated", "query.complexity=2,3", "query.selectivity=2,10"),
    *("placement=centralized,heuristic", "seed=1,2,3"),
]


@benchmark()
def planning(folder):
    """`snakemake --dry-run` as a whole, which validates each run and looks for it in the cache."""
    side_by_side(*DCEP, "init", ".", cwd=folder)
    costs = side_by_side(*PLAN, "--config", "name=big", f"overrides={' '.join(GRID)}", cwd=folder, repeats=3)
    yield Row("planning 10,000 runs", "s", *(cost.wall_s for cost in costs), at_most=2)
    costs = side_by_side(*PLAN, "policy_benchmark", cwd=folder)
    yield Row(
        "planning `policy_benchmark`, which has grown", "s", *(cost.wall_s for cost in costs), at_most=5
    )


@benchmark(long=True)
def two_cores(folder):
    """A whole sweep of 10,000 runs, confined to two cores and to one."""
    measure(*DCEP, "run", cwd=folder)  # compiles, if need be
    walls_s, results = [], []
    for count in 2, 1:
        (project := folder / f"cores-{count}").mkdir()
        confined = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))]
        walls_s.append(measure(*confined, *DCEP, "sweep", "big", *GRID, "--cores", count, cwd=project).wall_s)
        results.append(digests(project, "big"))
    assert results[0] == results[1], "the digests differ"
    yield Row("a sweep of 10,000 runs on two cores", "s", *walls_s, against="one core", ratio=1.7)


@benchmark(long=True)
def report(folder):
    """A whole `dcep sweep` of 144 runs over six keys, once they are simulated."""
    sweep = [*DCEP, "sweep", "core", *SIX_KEYS, "--cores", 2]
    measure(*sweep, cwd=folder)
    for stage, file, most_s in ("archive and report", "manifest.json", None), ("report", "report.html", 20):
        (folder / "results" / "core" / file).unlink()
        yield Row(f"the {stage} of 144 runs", "s", measure(*sweep, cwd=folder).wall_s, at_most=most_s)
