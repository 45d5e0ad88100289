"""Planning against Snakemake's own, two cores against one, and the dry run against the sweep.

`python benchmarks/sweep_speed.py [planning] [cores]`, on an idle Linux machine.
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sweeps import DCEP, PAPERS, UNPAID, call, digests, new_project, require

from dcep.core.files import size

SNAKEMAKE = [sys.executable, "-m", "snakemake"]
# The placement thesis's grid; a seed gives 40 runs.
GRID = [
    *PAPERS,
    UNPAID,
    "workload.rounds=5",
    "scenario.nodes=30,35,40,45,50",
    "query=ls_lc,hs_lc,ls_hc,hs_hc",
    "placement=centralized,heuristic",
]
TRIVIAL = """\
rule all:
    input: expand("out/{number}", number=range(10_000))

rule job:
    output: "out/{number}"
    shell: "touch {output}"
"""


def timed(*command, **options):
    """Wall and CPU seconds."""

    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    call(*command, **options)
    return [after - start for after, start in zip(clocks(), before, strict=True)]


def planning(folder):
    project = new_project(folder / "planning")
    (folder / "Snakefile").write_text(TRIVIAL)
    config = ["--config", "name=big", f"overrides={' '.join(GRID)} seed=range(250)"]
    commands = {"10,000 trivial jobs": (folder, []), "10,000 runs": (project, config)}
    times = {name: [] for name in commands}
    for _ in range(3):
        for name, (cwd, arguments) in commands.items():
            times[name].append(timed(*SNAKEMAKE, "--dry-run", "--cores", "2", *arguments, cwd=cwd))
    medians = [list(map(statistics.median, zip(*repeats, strict=True))) for repeats in times.values()]
    for name, (wall_s, cpu_s) in zip(times, medians, strict=True):
        print(f"snakemake --dry-run of {name}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU")
    share = medians[1][0] / medians[0][0]
    require(share <= 0.5, f"planning takes {share:.2f} of Snakemake's time; at most 0.5")


def cores(folder):
    """Whole commands, from start-up to the report. Each is confined to its cores, threads and all."""
    sweep = [*DCEP, "sweep", "big", *GRID, "seed=range(250)"]
    call(*DCEP, "run", "--out", folder / "warm")  # compiles, if need be
    walls, results = [], []
    for count in 1, 2:
        project = new_project(folder / f"cores-{count}")
        confined = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))]
        print(call(*confined, *sweep, "--cores", str(count), "--dry-run", cwd=project), end="")
        wall_s, cpu_s = timed(*confined, *sweep, "--cores", str(count), cwd=project)
        cache_mb, archive_mb = (size(project / "results" / name) / 1e6 for name in (".cache", "big"))
        print(f"Took {wall_s:.0f} s, {cpu_s:.0f} s of CPU", end="; ")
        print(f"cache {cache_mb:.0f} MB, results {archive_mb:.0f} MB\n", flush=True)
        walls.append(wall_s)
        results.append(digests(project, "big"))
    require(results[0] == results[1], "the digests are equal")
    require(
        walls[0] / walls[1] >= 1.7, f"two cores are {walls[0] / walls[1]:.2f} times as fast; at least 1.7"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or ["planning", "cores"]:
            {"planning": planning, "cores": cores}[part](Path(folder))
