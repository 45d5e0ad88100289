"""Each kind of query and workload at its usual size and at ten times that, and what sliding windows cost.

`python benchmarks/growth.py [WORD]` prints how time, memory and archive grow, of the cases with that word.
Times are CPU seconds in a warm process, and the memory is its peak.
"""

import json
import sys
import tempfile
from pathlib import Path

from harness import DCEP, Row, benchmark, measure, side_by_side, warm_up

MOST_GROWTH = 20
LOSSY = ["buffer_s=0.2", "placement=centralized", "faults.crash_every_s=500", "faults.crashing=all"]
IDS = "workload.attributes={id:{among:[1,2,3,4]}}"
HOUR = "avg(A.value, 1h) > 40 reuse"
QUERIES = {
    "filter": ["A[value > 50]"],
    "block": ["A{20} -> B"],
    "both": ["A & B"],
    "either": ["A | B"],
    "overlap": ["A <> B within 10s"],
    "negation": ["A -> !C -> B"],
    "repetition": ["A -> B+ -> C"],
    "every combination": ["A -> B within 10s select each reuse"],
    "equality": ["A as a -> B as b where a.id == b.id", IDS],
    "groups": ["A -> B group by id", IDS],
    "window, consumed": ["avg(A.value, 60s) > 40"],
    "window": [HOUR],
    "window, filtered": ["count(A[value > 50], 1h) > 3 reuse"],
    "window, grouped": [f"{HOUR} group by id", IDS],
    "window, joined": ["avg(A.value, 1h) > 40 -> B within 61min select last reuse"],
    "window, tested": [
        "avg(A.value, 1h) > 40 as a -> B as b where a.value < b.value + 100 within 61min select last reuse"
    ],
    "window, equated": [
        "(avg(A.value, 1h) > 40 group by id) as a -> B as b where a.id == b.id select last reuse",
        IDS,
    ],
    "window, overlapping": ["avg(A.value, 1h) > 40 <> B within 61min select last reuse"],
    "repetition, reused": ["A -> B+ reuse within 60s"],
    "window, lossy": ["avg(D.value, 1h) > 40 reuse", *LOSSY],
    "window, many producers": [HOUR, "scenario.sources={A:[8,9,10]}"],
}
# With the key that sets its size, and that size.
CASES = {
    **{
        name: ([f"query.text={text}", "workload=poisson", *others], "workload.duration_s", 600)
        for name, (text, *others) in QUERIES.items()
    },
    "rounds": (["query=hs_hc"], "workload.rounds", 10),
    "periodic": (["workload=periodic"], "workload.duration_s", 600),
    "bursty": (["workload=bursty"], "workload.duration_s", 600),
    "telemetry": (
        [
            "workload=telemetry",
            "scenario=manhattan",
            "scenario.sources={V:[10,11,12]}",
            "query=slow_vehicles",
        ],
        "workload.duration_s",
        100,
    ),
    "proximity events": (["proximity=ambulance", "scenario=manhattan"], "proximity.duration_s", 30),
    "range queries": (["mobile_query=reactive"], "workload.duration_s", 100),
}
MEASURING = """
import json, resource, sys, time
from pathlib import Path
from dcep.analysis.explanation.misses import explain
from dcep.archive.reader import Archive
from dcep.study.reading import logged_run
from dcep.study.single import run_once
def costs(overrides):
    started = time.process_time()
    run_once(overrides, Path("run"))
    ran = time.process_time()
    explain(logged_run(Archive("run"), None))
    size = sum(path.stat().st_size for path in Path("run").rglob("*.parquet"))
    return ran - started, time.process_time() - ran, resource.getrusage(0).ru_maxrss / 1e3, size / 1e6
costs([])
print(json.dumps([costs([*sys.argv[3:], f"{sys.argv[1]}={int(sys.argv[2]) * times}"]) for times in (1, 10)]))
"""


def growths(folder, word=""):
    """By case: seconds of running and of explaining, peak MB and the archive's MB, at each size."""
    for name, (overrides, key, size) in CASES.items():
        if word in name:
            cost = measure(sys.executable, "-c", MEASURING, key, size, *overrides, cwd=folder)
            yield name, *json.loads(cost.printed.splitlines()[-1])


@benchmark()
def sliding_window(folder):
    """An hour of one sensor, with a match at every reading over all before it."""
    warm_up(folder)
    costs = side_by_side(
        *DCEP,
        "run",
        f"query.text={HOUR}",
        "workload=poisson",
        "workload.duration_s=3600",
        "buffer_s=inf",
        "--out",
        "hour",
        cwd=folder,
    )
    sizes = (
        sum(path.stat().st_size for path in (folder / version / "hour").rglob("*.parquet"))
        for version in ("now", "before")
    )
    yield Row("an hour's sliding window", "s", *(cost.wall_s for cost in costs))
    yield Row("its memory", "MB", *(cost.peak_mb for cost in costs))
    yield Row("its archive", "MB", *(size / 1e6 for size in sizes))


@benchmark(long=True)
def ten_times(folder):
    """The worst growth of any kind of query or workload at ten times its size."""
    ratios = [[b / a for a, b in zip(small, large, strict=True)] for _, small, large in growths(folder)]
    for what, own in zip(
        ("a run's time", "explaining it", "memory", "archive"), zip(*ratios, strict=True), strict=True
    ):
        yield Row(f"ten times the size: {what}, at worst", "times", max(own), at_most=MOST_GROWTH)


if __name__ == "__main__":
    print("| Case | Run, s | Growth | Explain, s | Growth | Peak, MB | Growth | Archive, MB | Growth |")
    print("| --- |" + " ---: |" * 8)
    with tempfile.TemporaryDirectory() as scratch:
        for name, small, large in growths(Path(scratch), *sys.argv[1:]):
            cells = (f"{b:.3g} | {b / a:.1f}" for a, b in zip(small, large, strict=True))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
