"""Kills a sweep at random moments until it gets through, and checks it against an undisturbed one.

`python benchmarks/killed_sweep.py [SEED]`. Half the kills take the sweep's jobs too; the others leave them.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sweeps import DCEP, call, digests, new_project, require

SWEEP = [*DCEP, "sweep", "mine", "query=hs_lc,hs_hc", "placement=centralized,heuristic", "seed=range(40)"]
# A stopping rule puts more kinds of job in harm's way.
SWEEP += ["until.metric=overhead_messages", "until.half_width=1", "until.max_seeds=60"]


def cached(project):
    return {path: path.stat().st_size for path in project.glob("results/.cache/*/*.zip")}


def outputs(project):
    folder = project / "results" / "mine"
    tables = {path.relative_to(folder): path.read_bytes() for path in folder.glob("figures/*.csv")}
    return sorted(path.relative_to(folder) for path in folder.rglob("*")), tables


def main(folder, draws):
    calm, harassed = new_project(folder / "calm"), new_project(folder / "harassed")
    call(*DCEP, "run", "--out", folder / "warm")  # compiles, if need be
    started = time.monotonic()
    call(*SWEEP, cwd=calm)
    longest_s, kills, kept = (time.monotonic() - started) / 4, 0, True
    while True:
        with (folder / "log").open("w") as log:
            sweep = subprocess.Popen(SWEEP, cwd=harassed, stdout=log, stderr=log, start_new_session=True)
        try:
            status = sweep.wait(draws.uniform(0, longest_s))
            break
        except subprocess.TimeoutExpired:
            finished = cached(harassed)
            draws.choice([os.kill, os.killpg])(sweep.pid, signal.SIGKILL)
            sweep.wait()
        kept &= finished.items() <= cached(harassed).items()
        kills, longest_s = kills + 1, longest_s * 1.05
    if status:
        sys.exit((folder / "log").read_text())
    require(kills > 0 and kept, f"{kills} kills lost no finished run")
    require(digests(harassed, "mine") == digests(calm, "mine"), "every table has the undisturbed digest")
    require(outputs(harassed) == outputs(calm), "the files and the figures' numbers are the same")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), random.Random(int(sys.argv[1]) if sys.argv[1:] else 1))
