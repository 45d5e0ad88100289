"""What `dcep run` costs as a whole process: its start-up, and how it grows with simulated time."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

DCEP = [sys.executable, "-m", "dcep"]
GROWING = {
    "`fixed_timer`": ["query=hs_hc", "transport=fixed_timer"],
    "`adaptive`": ["query=hs_hc"],
}


def measure(*arguments):
    """Wall seconds and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([*DCEP, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"dcep {' '.join(arguments)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(out):
    measure("run", "--out", out)  # compiles, if need be
    for arguments in ["--help"], ["run", "--out", out]:
        print(f"dcep {arguments[0]}: {statistics.median(measure(*arguments)[0] for _ in range(7)):.2f} s")
    print("\n| Transport | Simulated, s | Hops logged | Run, CPU s | Process, s | Peak, MB |")
    print("| --- |" + " ---: |" * 5)
    for name, overrides in GROWING.items():
        for rounds in 5, 65, 665:  # with 90 s before the readings, each lasts ten times the last
            seconds, megabytes = measure("run", *overrides, f"workload.rounds={rounds}", "--out", out)
            simulated = pl.read_parquet(Path(out, "phases.parquet"))["end_ns"].item() / 1e9
            hops = pl.scan_parquet(Path(out, "messages")).select(pl.len()).collect().item()
            cpu_s = pl.read_csv(Path(out, "timings.csv"))["cpu_s"].item()
            print(
                f"| {name} | {simulated:,.0f} | {hops:,} | {cpu_s:.1f} | {seconds:.1f} | {megabytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
