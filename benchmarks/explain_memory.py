"""The memory of `dcep explain` on five million hops."""

from harness import CHECKOUT, DCEP, Row, benchmark, measure, release_1
from sweeps import PAPERS, UNPAID

RUN = ["placement=centralized", "query=hs_hc", "workload.rounds=2950"]


@benchmark(long=True)
def explain(folder):
    """`dcep explain` of five million hops, under the papers' model, which is release 1's default."""
    costs = []
    for name, tree, model in ("now", CHECKOUT, [*PAPERS, UNPAID]), ("before", release_1(), []):
        measure(*DCEP, "run", *RUN, *model, "--out", name, cwd=folder, tree=tree)
        costs.append(measure(*DCEP, "explain", name, cwd=folder, tree=tree))
    yield Row("`dcep explain` of 5 million hops", "MB", *(cost.peak_mb for cost in costs), at_most=1000)
    yield Row("its time", "s", *(cost.wall_s for cost in costs))
