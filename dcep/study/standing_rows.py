"""Finds stored results that may stand for a contest's runs: same configs, and as this code gives them."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from dcep.analysis.results import Results
from dcep.analysis.spec import CLASS, CONTESTANT, LABELS, WORKLOAD
from dcep.analysis.wording import counted, first_difference
from dcep.archive.schema import MANIFEST
from dcep.errors import InputError, warn
from dcep.study.direct import measured, simulate_plan
from dcep.study.plan import Plan
from dcep.study.provenance import made_by_this_simulator

TOLERANCE = 1e-9  # the last digits of a sum of floats may differ between machines


def standing_rows(plan: Plan, folders: Sequence[Path], cores: int, study: str) -> Results:
    """The first of these archives that has every run of the plan."""
    wanted = pl.DataFrame({"run_id": [run.id for run in plan.runs]} | {k: plan.columns[k] for k in LABELS})
    faults = []
    for folder in folders:
        try:
            if not (folder.is_file() or (folder / MANIFEST).exists()):
                raise InputError("is not there")
            results = Results(folder)
            _check_has(results, wanted)
            if not made_by_this_simulator(results.manifest):
                _check_sample(results, plan, wanted, cores)
            return results
        except InputError as error:
            faults.append(f"{folder}: {error}")
    remedy = f"`dcep sweep NAME study={study} OVERRIDE ...` makes new ones, for --against results/NAME"
    raise InputError("\n  ".join([f"no stored results can stand for the others; {remedy}", *faults]))


def _check_has(results: Results, wanted: pl.DataFrame) -> None:
    """An id is a digest of the whole config, so a run of any other config is missing."""
    runs = results.finished()
    missing = wanted.join(runs, on=wanted.columns, how="anti") if results.study.contest else wanted
    if missing.height:
        first = missing.row(0, named=True)
        raise InputError(
            f"lacks {counted(missing.height, 'run')} of these configs, such as {first[CONTESTANT]} on "
            f"{first[WORKLOAD]} in {first[CLASS]}"
        )


def _check_sample(results: Results, plan: Plan, wanted: pl.DataFrame, cores: int) -> None:
    """It has a run of each class and workload, and one of each contestant."""
    shuffled = wanted.sort("run_id")
    sample = pl.concat(
        [shuffled.unique(CONTESTANT, keep="last"), shuffled.unique([CLASS, WORKLOAD], keep="first")]
    )
    own = plan.of_runs(set(sample["run_id"]))
    failed = simulate_plan(own, cores, f"checking {results.source}")
    for id, failure in failed.items():
        raise InputError(f"its run {id} fails here: {failure.reason}")
    fresh = measured(own, failed)
    stored = fresh.select("run_id").join(results.summary("metrics"), on="run_id", maintain_order="left")
    if difference := first_difference(stored.lazy(), fresh.lazy(), "rerun", TOLERANCE):
        raise InputError(f"is of another simulator, which gave other results: {difference}")
    warn([f"{results.source} is of another version of the simulator; {fresh.height} of its runs agree here"])
