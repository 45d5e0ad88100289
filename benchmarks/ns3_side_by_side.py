"""CPU time of each replay in dcep and in ns-3, one after the other. Needs g++ and libns3-dev.

Neither time has start-up, and dcep's has no reading of the case's files. As a script, it prints every case.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import Row, benchmark

REPEATS = 7


class Times(NamedTuple):
    case: str
    olsr_on_disk: bool
    dcep_ms: float
    ns3_ms: float


def compare(folders, scratch):
    """dcep's time is the median of several runs, after one that loads what they need."""
    from dcep.sim.validation.cases import list_cases, read_case
    from dcep.sim.validation.ns3 import build_ns3, run_ns3
    from dcep.sim.validation.replay import replay

    program = build_ns3(scratch)
    for case in map(read_case, folders or list_cases()):
        theirs_s = run_ns3(case, 1, program)["cpu_s"]
        _, *ours_s = (replay(case, seed=1)["cpu_s"] for _ in range(1 + REPEATS))
        plain = case.network.kind == "olsr" and not case.phy.power
        yield Times(case.name, plain, 1000 * statistics.median(ours_s), 1000 * theirs_s)


def summary(times):
    for plain, name, target in (True, "of OLSR on the disk", 400), (False, "of AODV or by power", 200):
        if costs := [(each.dcep_ms, each.ns3_ms) for each in times if each.olsr_on_disk == plain]:
            means = map(statistics.geometric_mean, zip(*costs, strict=True))
            yield Row(f"{len(costs)} replays {name}, geometric mean", "CPU ms", *means, "ns-3", ratio=target)
    worst = min(times, key=lambda each: each.ns3_ms / each.dcep_ms)
    yield Row(f"the replay of the lowest ratio, `{worst.case}`", "CPU ms", *worst[2:], "ns-3")


@benchmark(long=True)
def replays(folder):
    """The network alone, on every case of the validation against ns-3."""
    yield from summary(list(compare([], folder)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: every case in traces/ns3")
    folders, times = parser.parse_args().folders, []
    print("| Case | dcep, ms | ns-3, ms | Ratio |\n| --- |" + " ---: |" * 3)

    def show(name, ours_ms, theirs_ms):
        print(f"| {name} | {ours_ms:.1f} | {theirs_ms:,.0f} | {theirs_ms / ours_ms:.0f} |", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        for each in compare(folders, Path(scratch)):
            times.append(each)
            show(each.case, *each[2:])
    for row in summary(times):
        show(row.figure, row.dcep, row.baseline)


if __name__ == "__main__":
    main()
