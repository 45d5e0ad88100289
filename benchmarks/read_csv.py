"""Reading a CSV of 5 million GPS points, against polars merely parsing it. Fails on a missed target."""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from dcep.traces.reading import formats, read_trace

POINTS, NODES, REPEATS = 5_000_000, 1000, 5
MAX_OVER_POLARS, MAX_GROWTH = 3, 12


def write_points(path, points, order):
    """Random walks around one city, a sample every 10 s."""
    generator, each = np.random.Generator(np.random.PCG64(1)), points // NODES
    walks = generator.normal(0, 5e-4, (2, NODES, each)).cumsum(axis=2).reshape(2, -1)
    seconds = 1_700_000_000 + 10 * np.tile(np.arange(each), NODES)
    pl.DataFrame(
        {
            "node": "taxi" + pl.Series(np.arange(NODES).repeat(each)).cast(pl.String),
            "time": pl.from_epoch(pl.Series(seconds)),
            "latitude": 41.9 + walks[0],
            "longitude": 12.5 + walks[1],
        }
    ).sort(order, maintain_order=True).write_csv(
        path, float_precision=6, datetime_format="%Y-%m-%dT%H:%M:%SZ"
    )


def cost(read, path):
    """Wall and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    read(path)
    return time.perf_counter() - wall, time.process_time() - cpu


def bare(path):
    return pl.read_csv(path, try_parse_dates=True)


def cost_alone(read, path):
    """As a command would pay it, less the imports: no memory is left over from an earlier reading."""
    with ProcessPoolExecutor(1, get_context("spawn"), initializer=formats) as process:
        return process.submit(cost, read, path).result()


def main(folder):
    large, small, met = folder / "large.csv", folder / "small.csv", True
    print("| Rows by | Process | Clock | polars, s | dcep, s | Ratio | dcep on a tenth, s | Growth |")
    print("| --- | --- | --- |" + " ---: |" * 5)
    for order in "node", "time":
        write_points(large, POINTS, order)
        write_points(small, POINTS // 10, order)
        assert bare(small)["time"].dtype == pl.Datetime
        assert len(read_trace(large).content.corners) == POINTS + 2 * NODES
        cases = (bare, large), (read_trace, large), (read_trace, small)
        for process, measure in ("shared", cost), ("fresh", cost_alone):
            # In turns, and the best of each, so that other work on the machine favours none.
            best = np.min([[measure(*case) for case in cases] for _ in range(REPEATS)], axis=0)
            for clock, (theirs, ours, tenth) in zip(("wall", "CPU"), best.T, strict=True):
                ratio, growth = ours / theirs, ours / tenth
                figures = " | ".join(f"{figure:.2f}" for figure in (theirs, ours, ratio, tenth, growth))
                print(f"| {order} | {process} | {clock} | {figures} |")
                met &= ratio <= MAX_OVER_POLARS and growth <= MAX_GROWTH
    print(f"\nTargets (ratio {MAX_OVER_POLARS}, growth {MAX_GROWTH}): {'met' if met else 'missed'}")
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
