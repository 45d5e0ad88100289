"""Simulates plans without Snakemake, for commands in which each plan follows from the last one's results."""

import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import polars as pl

from dcep.archive.reader import Archive
from dcep.core.files import scratch
from dcep.errors import InputError
from dcep.kernel import compile_kernel
from dcep.locations import CACHE
from dcep.study.assemble import assemble
from dcep.study.batches import Failure, make_batches, simulate_each
from dcep.study.cache import Run, new_runs
from dcep.study.plan import Plan


def simulate_plan(plan: Plan, cores: int, what: str) -> dict[str, Failure]:
    """Into the cache. Gives the failures by run id, unless all runs fail."""
    new, stopped = new_runs(plan.runs), threading.Event()
    print(f"{what}: {len(plan.runs):,} runs, {len(new):,} of them new", file=sys.stderr, flush=True)
    failed: dict[str, Failure] = {}

    def watch(batch: Sequence[Run]) -> None:
        with closing(simulate_each(batch, CACHE)) as outcomes:
            for run, failure in outcomes:
                if failure:
                    failed[run.id] = failure
                if stopped.is_set():
                    return

    if new:
        compile_kernel(*plan.kernel)  # or each worker would
        with ThreadPoolExecutor(cores) as watchers:
            try:
                list(watchers.map(watch, make_batches(new, cores)))
            finally:
                stopped.set()
    if len(failed) == len(plan.runs):
        id, command = next(iter(plan.commands(failed).items()))
        raise InputError(f"{what}: every run has failed: {failed[id].reason}\n  {command}")
    return failed


def measured(plan: Plan, failed: dict[str, Failure]) -> pl.DataFrame:
    """The keys and built-in metrics of its finished runs, which are in the cache."""
    with scratch(CACHE / "measuring") as folder:
        assemble(replace(plan, metrics=[]), CACHE, folder, failed)
        archive = Archive(folder)
        return archive.summary("runs").drop("config").join(archive.summary("metrics"), on="run_id")
