"""The workflow's jobs: `python -m dcep.study.steps STEP [ARGUMENT ...]`. Each imports only what it needs."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from dcep.core.files import atomic, remove, scratch, write_text
from dcep.errors import InputError
from dcep.kernel import compile_kernel
from dcep.locations import CACHE, OVERVIEW, RESULTS
from dcep.study.handover import Handover
from dcep.study.locks import writing

if TYPE_CHECKING:
    from dcep.study.batches import Fault
    from dcep.study.plan import Plan


def compile() -> None:
    compile_kernel()


def simulate(name: str, batch: str) -> None:
    """A failed run does not fail the job: a cluster would only try it again."""
    from dcep.study.batches import simulate_each

    handover, failed = Handover(name), {}
    for run, fault in simulate_each(handover.load(batch), CACHE):
        if fault:
            failed[run.id] = fault
            if len(failed) == 1:
                print(
                    f"warning: a run of {name} failed, and the others go on: {fault.reason}", file=sys.stderr
                )
    write_text(handover.outcome(batch), json.dumps(failed))


def _finished_plan(name: str, key: str) -> tuple["Plan", dict[str, "Fault"]]:
    """With its failed runs. If all have failed, earlier results go too, lest they pass for this sweep's."""
    from dcep.study.assemble import clear_study
    from dcep.study.failures import LISTING, count_setback, faults, listing

    plan: Plan = Handover(name).load(key)
    remove(RESULTS / name / LISTING)
    if failed := faults(name, plan):
        count_setback(name)
        write_text(RESULTS / name / LISTING, "\n".join(listing(plan, failed, details=True)))
    if len(failed) == len(plan.runs):
        clear_study(RESULTS / name)
        _update_overview()
        raise InputError(f"{RESULTS / name / LISTING}: every run has failed, so there is no archive")
    return plan, failed


def assess(name: str, output: str) -> None:
    from dcep.study.assemble import assemble
    from dcep.study.rounds import mark_provisional
    from dcep.study.widths import widest_intervals

    with writing(name), scratch(Handover(name).folder) as folder:
        plan, failed = _finished_plan(name, Path(output).name)
        if failed:
            mark_provisional(name)
        assemble(plan, CACHE, folder, failed)
        write_text(Path(output), " ".join(map(repr, widest_intervals(plan, folder))))


def archive(name: str) -> None:
    from dcep.study.assemble import assemble, clear_study

    with writing(name):
        plan, failed = _finished_plan(name, "plan")
        clear_study(RESULTS / name)
        assemble(plan, CACHE, RESULTS / name, failed)


def claims(name: str) -> None:
    from dcep.analysis.claims import write_claims
    from dcep.analysis.results import Results
    from dcep.study.assemble import describe

    with writing(name):
        describe(Handover(name).load("study"), RESULTS / name)
        write_claims(Results(RESULTS / name))


def losses(name: str) -> None:
    from dcep.analysis.losses import write_losses
    from dcep.analysis.results import Results

    with writing(name):
        write_losses(Results(RESULTS / name))


def figures(name: str) -> None:
    from dcep.analysis.figures.study import write_figures
    from dcep.analysis.results import Results

    with writing(name):
        write_figures(Results(RESULTS / name))


def report(name: str) -> None:
    from dcep.analysis.report import write_report
    from dcep.analysis.results import Results

    with writing(name):
        write_report(Results(RESULTS / name))
    _update_overview()


def _update_overview() -> None:
    from dcep.analysis.page import write_overview

    with writing(OVERVIEW):
        write_overview(RESULTS)


def measure(name: str, output: str) -> None:
    experiment, jobs = Handover(name).load("study"), Handover(name).load("jobs")
    with atomic(Path(output)) as folder:
        experiment.measure(jobs[Path(output).name], folder, CACHE / "tools")


def collect(name: str, *measurements: str) -> None:
    from dcep.study.assemble import assemble_experiment, clear_study

    experiment, jobs = Handover(name).load("study"), Handover(name).load("jobs")
    with writing(name):
        clear_study(RESULTS / name)
        measured = [(jobs[folder.name], folder) for folder in map(Path, measurements)]
        assemble_experiment(experiment, measured, RESULTS / name)


def review(name: str) -> None:
    from dcep.study.assemble import describe

    experiment = Handover(name).load("study")
    with writing(name):
        describe(experiment, RESULTS / name)
        experiment.review(RESULTS / name)
    _update_overview()


if __name__ == "__main__":
    try:
        globals()[sys.argv[1]](*sys.argv[2:])
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename or RESULTS}: {os.strerror(error.errno) if error.errno else error}")
    except KeyboardInterrupt:
        sys.exit(130)
