"""The dry run: how many runs a sweep has, and from a sample of them, what they will cost."""

import math
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import fmean, stdev

from rich.filesize import decimal

from dcep.archive.writer import ArchiveWriter
from dcep.core.files import size
from dcep.errors import warn
from dcep.kernel import compile_kernel
from dcep.locations import CACHE, RESULTS
from dcep.study.assemble import check_free_for_study
from dcep.study.batches import count_batches, simulate_each
from dcep.study.cache import Run, new_runs
from dcep.study.definition import load_experiment, load_study, own_request
from dcep.study.plan import Plan, current_stage, plan_study

SAMPLE_RUNS = 64
SAMPLE_S = 8  # no further run is awaited after this
TIMEOUT_S = 150  # for one run, which may have to compile the simulator first


def estimate_cost(name: str, overrides: Sequence[str], cores: int) -> Iterator[str]:
    """Lines for the user, as they become known. Nothing is written to the results."""
    request = own_request(name, overrides)
    check_free_for_study(RESULTS / name)
    if request.is_experiment:
        yield f"{name}: {len(load_experiment(request).jobs()):,} jobs; an experiment's cost is not estimated"
        return
    study = load_study(request)
    plan, look = current_stage(name, lambda seeds: plan_study(study, request.overrides, seeds))
    warn(plan.warnings)
    new = new_runs(plan.runs)
    yield f"{name}: {len(plan.runs):,} runs, {len(new):,} of them new"
    if look and plan.until:
        yield f"Later stages may add seeds, up to {plan.until.max_seeds:,}; they are not counted here."
    if new:
        with tempfile.TemporaryDirectory() as folder:
            yield from _costs(plan, new, cores, Path(folder))


def _costs(plan: Plan, new: list[Run], cores: int, folder: Path) -> Iterator[str]:
    files = _simulate_sample(plan, _spread(new), folder)
    if not files:
        yield f"No estimate: the sampled runs failed, or the first took more than {TIMEOUT_S} s."
        return
    _, *empty = _archived({}, folder / "empty")
    seconds, *full = _archived(files, folder / "full")
    batches = count_batches(len(new), cores)
    longest_s = math.ceil(batches / cores) * math.ceil(len(new) / batches) * fmean(seconds)
    # What the sample costs in an archive, per byte that it takes in the cache.
    sample_bytes = sum(map(size, files.values()))
    cache_bytes = sample_bytes / len(files) * len(new)
    scale = (cache_bytes + sum(size(run.file(CACHE)) for run in set(plan.runs) - set(new))) / sample_bytes
    archive_s, archive_bytes = (
        fixed + scale * (whole - fixed) for fixed, whole in zip(empty, full, strict=True)
    )

    yield f"Estimated from {len(files)} of them{_margin(seconds, len(new))}:"
    yield (
        f"  time  {_duration(longest_s + archive_s)} on {cores} core{'s' * (cores > 1)}, "
        "besides start-up, figures and report"
    )
    in_cache, in_archive = decimal(round(cache_bytes)), decimal(round(archive_bytes))
    yield f"  disk  {in_cache} more in the cache, and {in_archive} of archive"
    free = shutil.disk_usage(RESULTS if RESULTS.exists() else ".").free
    if cache_bytes + archive_bytes > free:
        warn([f"only {decimal(free)} are free; log.level=metrics needs less"])


def _spread(runs: list[Run]) -> list[Run]:
    """Steps of the golden ratio cover the grid evenly, however early the sample is cut short."""
    step = round(len(runs) * (math.sqrt(5) - 1) / 2)
    while math.gcd(step, len(runs)) != 1:
        step += 1
    return [runs[count * step % len(runs)] for count in range(min(len(runs), SAMPLE_RUNS))]


def _simulate_sample(plan: Plan, sample: list[Run], folder: Path) -> dict[str, Path]:
    """The runs' files, by id."""
    files: dict[str, Path] = {}
    deadline = math.inf
    with suppress(TimeoutError):
        for run, failure in simulate_each(sample, folder, TIMEOUT_S, partial(compile_kernel, *plan.kernel)):
            deadline = min(deadline, time.monotonic() + SAMPLE_S)
            if failure:
                warn([f"a run fails: {failure.reason}\n  {plan.commands([run.id])[run.id]}"])
            else:
                files[run.id] = run.file(folder)
            if time.monotonic() > deadline:
                break
    return files


def _archived(files: dict[str, Path], folder: Path) -> tuple[list[float], float, float]:
    """The seconds that each run took; and the seconds and bytes that their archive takes."""
    started = time.process_time()
    summaries = ArchiveWriter(folder).write_runs(files)
    return [run.cpu_s for run in summaries.values()], time.process_time() - started, size(folder)


def _margin(seconds: list[float], runs: int) -> str:
    """Two standard errors of the mean."""
    if not 1 < len(seconds) < runs:
        return ""
    error = stdev(seconds) / math.sqrt(len(seconds)) * math.sqrt(1 - len(seconds) / runs)
    return f", to about ±{2 * error / fmean(seconds):.0%}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
