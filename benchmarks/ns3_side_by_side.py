"""CPU time per run in dcep and in ns-3, one after the other on this machine. Needs g++ and libns3-dev.

Start-up is reported apart. dcep has two times: the run alone, and with what a batch pays only once.
For a replay that is reading the case; for a CEP run, composing its config and building its archive.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import polars as pl
from sweeps import PAPERS, UNPAID

from dcep.archive.schema import TIMINGS
from dcep.sim.validation.cases import case_from_archive, list_cases, read_case
from dcep.sim.validation.ns3 import build_ns3, run_ns3
from dcep.sim.validation.replay import replay
from dcep.study.single import run_once

REPEATS = 7
CEP_RUNS = [
    "",
    "placement=centralized query=hs_hc",
    "placement=centralized query=hs_hc scenario.speed=1",
    "placement=centralized query=hs_hc scenario=lm_hd_chain",
    "query=hs_hc buffer_s=inf",
    "query=ls_lc",
]


def cpu_s(function, *arguments):
    """The median of several calls, after one that loads whatever the function needs."""
    function(*arguments)
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return statistics.median(times)


def process_cpu_s(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def read_and_replay(folder):
    replay(read_case(folder), seed=1)


def report(name, theirs_s, *ours_s):
    cells = " | ".join(f"{1000 * seconds:.1f} | {theirs_s / seconds:.0f}" for seconds in ours_s)
    print(f"| {name} | {theirs_s:.2f} | {cells} |", flush=True)
    return [theirs_s / seconds for seconds in ours_s]


def compare_replay(folder, program):
    case = read_case(folder)
    theirs_s = run_ns3(case, 1, program)["cpu_s"]
    return report(folder.name, theirs_s, cpu_s(replay, case, 1), cpu_s(read_and_replay, folder))


def compare_cep_run(overrides, archive, program):
    runs_s = []

    def run():
        run_once(
            [*PAPERS, "workload.rounds=5", *overrides.split(), *[UNPAID] * ("centralized" in overrides)],
            archive,
        )
        runs_s.append(pl.read_csv(archive / TIMINGS)["cpu_s"].item())

    whole_s = cpu_s(run)
    theirs_s = run_ns3(case_from_archive(archive), 1, program)["cpu_s"]
    report(f"`{overrides}`" if overrides else "none", theirs_s, statistics.median(runs_s[1:]), whole_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: every case in traces/ns3")
    parser.add_argument("--only", choices=["replay", "cep"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program, archive = build_ns3(Path(scratch)), Path(scratch, "archive")
        print("| Case | ns-3, s | dcep run, ms | Ratio | dcep in all, ms | Ratio |")
        print("| --- |" + " ---: |" * 5)
        if arguments.only != "replay":
            for overrides in CEP_RUNS:
                compare_cep_run(overrides, archive, program)
        if arguments.only != "cep":
            ratios = defaultdict(list)
            for folder in arguments.folders or list_cases():
                case, own = read_case(folder), compare_replay(folder, program)
                for family in "all", f"{case.network.kind} on {case.phy.channel or 'disk'}":
                    ratios[family].append(own)
            print("\nGeometric means of the replays' ratios:")
            for family, rows in ratios.items():
                alone, in_all = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
                print(f"{family}, {len(rows)} cases: {alone:.0f} and {in_all:.0f}")
        loading = "from dcep.sim.validation.replay import load_compiled_code; load_compiled_code()"
        ours_s, theirs_s = process_cpu_s(sys.executable, "-c", loading), process_cpu_s(program, "--help")
        print(f"Start-up: dcep {ours_s:.2f} s, ns-3 {theirs_s:.2f} s")


if __name__ == "__main__":
    main()
