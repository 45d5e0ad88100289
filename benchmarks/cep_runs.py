"""Whole CEP runs with their log, beside ns-3 replaying only their datagrams. Needs g++ and libns3-dev."""

import statistics

import polars as pl
from harness import Row, benchmark
from sweeps import PAPERS, UNPAID

REPEATS = 7
RUNS = [
    "",
    "placement=centralized query=hs_hc",
    "placement=centralized query=hs_hc scenario.speed=1",
    "placement=centralized query=hs_hc scenario=lm_hd_chain",
    "query=hs_hc buffer_s=inf",
    "query=ls_lc",
]


def run_s(overrides, archive):
    """The median CPU time that a run records, after one that loads what it needs. They share nothing."""
    from dcep.archive.schema import TIMINGS
    from dcep.study.single import run_once

    words = [*PAPERS, "workload.rounds=5", *overrides.split(), *[UNPAID] * ("centralized" in overrides)]
    times_s = []
    for _ in range(1 + REPEATS):
        run_once(words, archive)
        times_s.append(pl.read_csv(archive / TIMINGS)["cpu_s"].item())
    return statistics.median(times_s[1:])


@benchmark(long=True)
def cep_runs(folder):
    """Runs under the placement thesis's model, with their log, beside ns-3's network alone."""
    from dcep.core.garbage import collect_rarely
    from dcep.sim.validation.cases import case_from_archive
    from dcep.sim.validation.ns3 import build_ns3, run_ns3

    collect_rarely()  # as in a batch
    program, archive, costs = build_ns3(folder), folder / "archive", []
    for overrides in RUNS:
        ours_s = run_s(overrides, archive)
        costs.append((1000 * ours_s, 1000 * run_ns3(case_from_archive(archive), 1, program)["cpu_s"]))
        yield Row(f"a CEP run with `{overrides}`" if overrides else "a CEP run", "CPU ms", *costs[-1], "ns-3")
    means = map(statistics.geometric_mean, zip(*costs, strict=True))
    yield Row("their geometric mean", "CPU ms", *means, "ns-3", ratio=150)
