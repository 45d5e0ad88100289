"""CPU time per run in dcep and in ns-3, one after the other on this machine. Needs g++ and libns3-dev.

Both sides' times include reading the case, and leave out start-up, which is reported apart.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dcep.study.single import run_once
from dcep.validation.cases import list_cases, read_case
from dcep.validation.from_archive import case_from_archive
from dcep.validation.ns3 import build_ns3, run_ns3
from dcep.validation.replay import replay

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


def report(name, ours_s, theirs_s):
    print(f"| {name} | {theirs_s:.2f} | {1000 * ours_s:.1f} | {theirs_s / ours_s:.0f} |", flush=True)
    return theirs_s / ours_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: every case in traces/ns3")
    parser.add_argument("--only", choices=["replay", "cep"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program, archive = build_ns3(Path(scratch)), Path(scratch, "archive")
        print("| Case | ns-3, s | dcep, ms | Ratio |\n| --- | ---: | ---: | ---: |")
        ratios = []
        for folder in (arguments.folders or list_cases()) if arguments.only != "cep" else []:
            theirs_s = run_ns3(read_case(folder), 1, program)["cpu_s"]
            ratios.append(report(folder.name, cpu_s(read_and_replay, folder), theirs_s))
        for overrides in CEP_RUNS if arguments.only != "replay" else []:
            ours_s = cpu_s(run_once, overrides.split(), archive)  # from composing its config to its metrics
            theirs_s = run_ns3(case_from_archive(archive), 1, program)["cpu_s"]
            report(f"`dcep run {overrides}`", ours_s, theirs_s)
        if ratios:
            print(
                f"\nReplay: geometric mean {statistics.geometric_mean(ratios):.0f}, least {min(ratios):.0f}"
            )
        loading = "from dcep.validation.replay import load_compiled_code; load_compiled_code()"
        ours_s, theirs_s = process_cpu_s(sys.executable, "-c", loading), process_cpu_s(program, "--help")
        print(f"Start-up: dcep {ours_s:.2f} s, ns-3 {theirs_s:.2f} s")


if __name__ == "__main__":
    main()
