"""The six studies of release 1, from an empty cache to their reports. Each version has its own of them."""

import csv
import sys
from pathlib import Path

from harness import CHECKOUT, Row, benchmark, measure, release_1, warm_up

CORES = 2
STUDIES = [
    *("policy_benchmark", "scalability", "reconfiguration"),
    *("proximity", "mobile_queries", "distributed_placement"),
]


def runs_s(results, study):
    with (results / study / "timings.csv").open() as file:
        return sum(float(row["cpu_s"]) for row in csv.DictReader(file))


def reproduce(tree, folder):
    """Gives the cost, and the CPU seconds of each study's runs."""
    command = sys.executable, "-m", "snakemake", "--snakefile", tree / "Snakefile", "--cores", CORES, *STUDIES
    return measure(*command, cwd=folder, tree=tree), [runs_s(folder / "results", each) for each in STUDIES]


@benchmark(long=True)
def papers(folder):
    """The six papers' studies on two cores. In release 1, `policy_benchmark` has far fewer runs."""
    warm_up(folder)
    trees = {"now": CHECKOUT, "before": release_1()}
    costs, studies_s = zip(
        *(reproduce(tree, Path(folder, name)) for name, tree in trees.items()), strict=True
    )
    yield Row("the six papers on two cores", "min", *(cost.wall_s / 60 for cost in costs), at_most=15)
    yield Row("their CPU time", "CPU s", *(cost.cpu_s for cost in costs))
    for study, *both_s in zip(STUDIES, *studies_s, strict=True):
        yield Row(f"the runs of `{study}`", "CPU s", *both_s)
