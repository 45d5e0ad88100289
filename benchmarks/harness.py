"""What a benchmark of `make bench` uses: its rows, the two versions of dcep, and the cost of a process."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE_1 = "2d3836e"
TREES = "DCEP_BENCH_TREES"  # names the folder in which all benchmarks share old versions, compiled once
DCEP = [sys.executable, "-m", "dcep"]


class Row(NamedTuple):
    """A cost, so less is better. The ratio is the baseline's cost over dcep's."""

    figure: str
    unit: str
    dcep: float
    baseline: float | None = None  # None if it cannot do this at all
    against: str = "release 1"
    at_most: float | None = None  # a target in the row's unit,
    ratio: float | None = None  # or the least ratio; 0.5 allows twice the baseline's cost


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float  # of all threads, and of the children that it has waited for
    peak_mb: float  # of the largest process; never less than its caller's size, so keep that small
    printed: str


def benchmark(*, long=False):
    """Marks a function that takes an empty folder and yields rows. A long one runs only on request."""

    def mark(function):
        function.long = long
        return function

    return mark


def release_1():
    """Its files, from git."""
    tree = Path(os.environ[TREES], RELEASE_1)
    if not tree.exists():
        packed = subprocess.run(["git", "archive", RELEASE_1], cwd=CHECKOUT, stdout=subprocess.PIPE)
        if packed.returncode:
            sys.exit(f"the baseline is commit {RELEASE_1}, so this needs a clone with its whole history")
        tree.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", tree], input=packed.stdout, check=True)
        compile_bytecode(tree)
    return tree


def compile_bytecode(tree):
    """As an installation has it, whatever PYTHONDONTWRITEBYTECODE says."""
    compileall.compile_dir(tree / "dcep", quiet=1)


def measure(*command, cwd, tree=CHECKOUT, **variables):
    """A whole process, which imports dcep from `tree`. Quiet, unless it fails."""
    environment = os.environ | {"PYTHONPATH": str(tree)} | {k: str(v) for k, v in variables.items()}
    command = list(map(str, command))
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        out.seek(0), errors.seek(0)
        if process.returncode:
            sys.exit(f"{out.read()}{errors.read()}\n{' '.join(command)} failed, with dcep from {tree}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Cost(wall_s, usage.ru_utime + usage.ru_stime, megabytes, out.read())


def side_by_side(*command, cwd, repeats=1, **variables):
    """The median costs of this checkout and of release 1, which take turns. Each has a folder in `cwd`."""
    folders = {tree: Path(cwd, name) for tree, name in ((CHECKOUT, "now"), (release_1(), "before"))}
    costs = {tree: [] for tree in folders}
    for _ in range(repeats):
        for tree, folder in folders.items():
            folder.mkdir(parents=True, exist_ok=True)
            costs[tree].append(measure(*command, cwd=folder, tree=tree, **variables))
    return [median(each) for each in costs.values()]


def median(costs):
    *numbers, printed = zip(*costs, strict=True)
    return Cost(*map(statistics.median, numbers), printed[-1])


def warm_up(folder):
    """Has both versions compile what a default run needs, unless they have."""
    side_by_side(*DCEP, "run", "--out", "warm", cwd=folder)
