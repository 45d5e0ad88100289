"""The cost of default runs through `dcep.run`, in a new project, against that of simulating them.

    python benchmarks/python_api.py [RUNS] > docs/measurements/python_api.csv

CPU time is that of all threads. Simulating is `simulate` with a writer that discards its rows. The two take
turns, so that both meet the same machine. A first run is the start-up: imports, and loading the kernel.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import dcep

DCEP = [sys.executable, "-m", "dcep"]
TURN = 10  # runs. With fewer, one side may pay for collecting the other's garbage


def measure(runs: int) -> dict[str, float]:
    dcep.run({"seed": 0})
    start_up_s = time.process_time()
    from dcep.sim.run import simulate
    from dcep.study.compose import run_config

    api_s = simulation_s = 0.0
    results = []
    for first in range(1, runs + 1, TURN):
        seeds = range(first, min(first + TURN, runs + 1))
        configs = [run_config({"seed": seed}) for seed in seeds]
        for through_api in (True, False) if first // TURN % 2 else (False, True):
            started = time.process_time()
            if through_api:
                results += [dcep.run({"seed": seed}) for seed in seeds]
                assert all(result.metrics["expected"] and not result.cached for result in results)
                api_s += time.process_time() - started
            else:
                for config in configs:
                    simulate(config, lambda table, rows: None)
                simulation_s += time.process_time() - started
    started = time.process_time()
    assert all(dcep.run({"seed": seed}).cached for seed in range(1, runs + 1))
    cached_s = time.process_time() - started
    check_against_the_commands(results)
    recorded_s = sum(result.cpu_s for result in results)
    return {
        "runs": runs,
        "start_up_s": start_up_s,
        "api_s": api_s,
        "simulation_s": simulation_s,
        "ratio": api_s / simulation_s,
        "recorded_cpu_s": recorded_s,
        "ratio_to_recorded": api_s / recorded_s,
        "cached_s": cached_s,
    }


def check_against_the_commands(results: list) -> None:
    """In another project, which has no cached run."""
    subprocess.run([*DCEP, "init", "other"], check=True, capture_output=True)
    with chdir("other"):
        seeds = f"seed=range(1,{len(results) + 1})"
        subprocess.run([*DCEP, "sweep", "all", seeds], check=True, capture_output=True)
        digests = dcep.read("results/all", "runs").select("run_id", "digest").collect().rows()
        assert digests == [(result.run_id, result.digest) for result in results]
        metrics = dcep.read("results/all").select(*results[0].metrics).collect().to_dicts()
        assert metrics == [result.metrics for result in results]
        printed = subprocess.run([*DCEP, "run", "seed=1", "--json"], check=True, capture_output=True).stdout
        assert json.loads(printed) == results[0].metrics


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as project, chdir(project):
        subprocess.run([*DCEP, "init", str(Path.cwd())], check=True, capture_output=True)
        measured = measure(int(sys.argv[1]) if sys.argv[1:] else 100)
    print(",".join(measured), ",".join(f"{value:.4g}" for value in measured.values()), sep="\n")
