"""dcep's results beside ns-3's recorded ones, as docs/measurements/ns3_agreement.csv has them."""

import argparse
import statistics
from pathlib import Path

from dcep.sim.validation.cases import list_cases, read_case
from dcep.sim.validation.replay import connectivity, replay
from dcep.sim.validation.results import mean, recorded_runs

HEADER = "| Case | Path, % | ns-3, % | dcep, % | Error | Per source | Delay p90 | Routing bytes | Frames |"


def variance_of_mean(runs):
    ratios = [run["delivery_ratio"] for run in runs]
    return statistics.variance(ratios) / len(ratios) if len(ratios) > 1 else float("nan")


def row(folder, seeds):
    case, their_runs = read_case(folder), list(recorded_runs(folder).values())
    our_runs = [replay(case, seed) for seed in range(1, seeds + 1)]
    ours, theirs = mean(our_runs), mean(their_runs)
    error = ours["delivery_ratio"] - theirs["delivery_ratio"]
    noise = 2 * (variance_of_mean(our_runs) + variance_of_mean(their_runs)) ** 0.5
    by_source = [
        abs(ours["delivery_by_source"][node] - ratio) for node, ratio in theirs["delivery_by_source"].items()
    ]
    relative = "delay_p90_s", f"{case.network.kind}_bytes", "data_mac_tx"
    cells = [
        case.name,
        *(
            f"{100 * ratio:.1f}"
            for ratio in (connectivity(case), theirs["delivery_ratio"], ours["delivery_ratio"])
        ),
        f"{100 * error:+.1f} ± {100 * noise:.1f}",
        f"{100 * statistics.mean(by_source):.1f}",
        *(f"{ours[key] / theirs[key] - 1:+.1%}" if ours[key] and theirs[key] else "" for key in relative),
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="default: every case in traces/ns3")
    parser.add_argument("--seeds", type=int, default=50)
    arguments = parser.parse_args()
    print(HEADER, "| --- |" + " ---: |" * 8, sep="\n")
    for folder in arguments.folders or list_cases():
        print(row(folder, arguments.seeds), flush=True)
