"""The workflow's jobs: `python -m dcep.study.steps STEP [ARGUMENT ...]`. Each imports only what it needs."""

import json
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dcep.core.files import atomic, remove, scratch, write_text
from dcep.core.garbage import collect_rarely
from dcep.errors import InputError, warn
from dcep.kernel import compile_kernel  # noqa: F401 (a step)
from dcep.locations import CACHE, OVERVIEW, RESULTS
from dcep.study.cache import JobFiles, writing

if TYPE_CHECKING:
    from dcep.study.batches import Failure
    from dcep.study.plan import Plan

HEADLINE = ".headline"  # the table that a sweep ends with, also when it has nothing to do


def simulate(name: str, batch: str) -> None:
    """A failed run does not fail the job: a cluster would only try it again."""
    from dcep.study.batches import simulate_each

    files, failed = JobFiles(name), {}
    with files.tally(batch).open("wb", buffering=0) as tally:
        for run, failure in simulate_each(files.load(batch), CACHE):
            tally.write(b".")
            if failure:
                failed[run.id] = failure
                if len(failed) == 1:
                    warn([f"a run of {name} failed, and the others go on: {failure.reason}"])
    write_text(files.outcome(batch), json.dumps(failed))


def _finished_plan(name: str, key: str) -> tuple["Plan", dict[str, "Failure"]]:
    """With its failed runs. If all have failed, earlier results go too, lest they pass for this sweep's."""
    from dcep.study.assemble import clear_study
    from dcep.study.failures import LISTING, count_failure, failed_runs, listing

    plan: Plan = JobFiles(name).load(key)
    remove(RESULTS / name / LISTING)
    if failed := failed_runs(name, plan):
        count_failure(name)
        write_text(RESULTS / name / LISTING, "\n".join(listing(plan, failed, details=True)))
    if len(failed) == len(plan.runs):
        clear_study(RESULTS / name)
        _update_overview()
        raise InputError(f"{RESULTS / name / LISTING}: every run has failed, so there is no archive")
    return plan, failed


def assess(name: str, output: str) -> None:
    from dcep.study.assemble import assemble
    from dcep.study.stopping import mark_provisional, widest_intervals

    with writing(name), scratch(JobFiles(name).folder) as folder:
        plan, failed = _finished_plan(name, Path(output).name)
        if failed:
            mark_provisional(name)
        assert plan.until
        needed = [each for each in plan.metrics if each.kind == plan.until.metric]
        assemble(replace(plan, metrics=needed), CACHE, folder, failed)
        write_text(Path(output), " ".join(map(repr, widest_intervals(plan.until.metric, plan.swept, folder))))


def archive(name: str) -> None:
    from dcep.study.assemble import assemble, clear_study

    with writing(name):
        plan, failed = _finished_plan(name, "plan")
        clear_study(RESULTS / name)
        assemble(plan, CACHE, RESULTS / name, failed)


def analyse(name: str, cores: str) -> None:
    """All in one job, as loading the libraries and the archive takes longer than most of these."""
    from dcep.analysis.claims import write_claims
    from dcep.analysis.figures.study import write_figures
    from dcep.analysis.headline import headline
    from dcep.analysis.losses import write_losses
    from dcep.analysis.results import Results
    from dcep.analysis.tables import format_table
    from dcep.archive.writer import describe
    from dcep.study.report import write_report

    with writing(name):
        describe(JobFiles(name).load("study"), RESULTS / name)
        results = Results(RESULTS / name)
        write_claims(results)
        write_losses(results, int(cores))
        write_figures(results)
        write_report(results)
        write_text(RESULTS / name / HEADLINE, format_table(headline(results), "text"))
    _update_overview()


def _update_overview() -> None:
    from dcep.analysis.overview import write_overview

    with writing(OVERVIEW):
        write_overview(RESULTS)


def measure(name: str, output: str) -> None:
    experiment, jobs = JobFiles(name).load("study"), JobFiles(name).load("jobs")
    with atomic(Path(output)) as folder:
        experiment.measure(jobs[Path(output).name], folder, CACHE / "tools")


def collect(name: str, *measurements: str) -> None:
    from dcep.study.assemble import assemble_experiment, clear_study

    experiment, jobs = JobFiles(name).load("study"), JobFiles(name).load("jobs")
    with writing(name):
        clear_study(RESULTS / name)
        measured = [(jobs[folder.name], folder) for folder in map(Path, measurements)]
        assemble_experiment(experiment, measured, RESULTS / name)


def review(name: str) -> None:
    from dcep.analysis.tables import format_table
    from dcep.archive.reader import Archive
    from dcep.archive.schema import CLAIMS
    from dcep.archive.writer import describe

    experiment = JobFiles(name).load("study")
    with writing(name):
        describe(experiment, RESULTS / name)
        experiment.review(RESULTS / name)
        verdicts = Archive(RESULTS / name).csv(CLAIMS).group_by("verdict", maintain_order=True).len("claims")
        write_text(RESULTS / name / HEADLINE, format_table(verdicts, "text"))
    _update_overview()


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
        return
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or RESULTS}: {os.strerror(error.errno) if error.errno else error}"
    except MemoryError:
        message = "out of memory; use fewer --cores, fewer runs, or log.level=metrics"
    sys.stderr.write(f"error: {message}\n")  # at once, so that its lines stay together
    raise SystemExit(1)


if __name__ == "__main__":
    collect_rarely()
    try:
        with exit_on_bad_input():
            globals()[sys.argv[1]](*sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        traceback.print_exc()
        cause = str(error).strip().partition("\n")[0]
        sys.exit(f"error: {' '.join(sys.argv[1:3])}: {type(error).__name__}: {cause}")
