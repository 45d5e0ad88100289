"""Tells which runs of a sweep failed, and how to repeat each; and has the next sweep try them again."""

import json
from collections.abc import Mapping

from dcep.core.files import write_text
from dcep.locations import RESULTS
from dcep.study.batches import Failure
from dcep.study.cache import JobFiles
from dcep.study.plan import Plan

LISTING = "failures.txt"
_COUNT = ".setbacks"
MAX_SHOWN = 5
ARCHIVED = "The archive holds the others, which"


def failed_runs(name: str, plan: Plan) -> dict[str, Failure]:
    """By run id, from the finished batches. One that outlived a killed sweep may list other runs."""
    planned = {run.id for run in plan.runs}
    pattern = JobFiles(name).outcome("*")
    outcomes = (json.loads(path.read_bytes()) for path in pattern.parent.glob(pattern.name))
    return {id: Failure(*failure) for outcome in outcomes for id, failure in outcome.items() if id in planned}


def failure_count(name: str) -> int:
    """How often a study's runs have failed. Its stamp includes this, so that a failure outdates it."""
    path = RESULTS / name / _COUNT
    return int(path.read_bytes()) if path.exists() else 0


def count_failure(name: str) -> None:
    write_text(RESULTS / name / _COUNT, str(failure_count(name) + 1))


def listing(plan: Plan, failed: Mapping[str, Failure], details: bool) -> list[str]:
    """A paragraph per failed run."""
    return [
        f"{failed[id].reason}\n  {command}\n{failed[id].details * details}"
        for id, command in plan.commands(failed).items()
    ]


def summary(name: str, plan: Plan, failed: Mapping[str, Failure], archived: bool) -> str:
    paragraphs = listing(plan, failed, details=False)
    kept = ARCHIVED if archived else "Finished runs"
    return (
        f"error: {len(failed):,} of {len(plan.runs):,} runs of {name} failed:\n\n"
        + "\n".join(paragraphs[:MAX_SHOWN])
        + f"\n{RESULTS / name / LISTING} lists them all. {kept} are cached: "
        "the same command tries only these again. Mend the cause, or leave them out with exclude=.\n"
    )
