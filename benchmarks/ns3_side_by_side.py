"""CPU time per run in dcep and in ns-3, one after the other on this machine. Needs g++ and libns3-dev.

Start-up is reported apart. dcep has two times: the run alone, and with what a batch pays only once.
That is reading the case.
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

from dcep.sim.validation.cases import list_cases, read_case
from dcep.sim.validation.ns3 import build_ns3, run_ns3
from dcep.sim.validation.replay import replay

REPEATS = 7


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: every case in traces/ns3")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program = build_ns3(Path(scratch))
        print("| Case | ns-3, s | dcep run, ms | Ratio | dcep in all, ms | Ratio |")
        print("| --- |" + " ---: |" * 5)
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
