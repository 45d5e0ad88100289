"""Keeps comparisons paired when some of a study's runs failed."""

from collections.abc import Iterator

import polars as pl

from dcep.archive.reader import Archive
from dcep.archive.schema import FAILURE_COLUMNS, FAILURES

MEMBER = ("run_id", "sweep", "variant")


def failed_runs(archive: Archive) -> pl.DataFrame:
    """With their keys: a row for each sweep and variant that one belongs to."""
    if FAILURES in archive.names:
        return archive.summary(FAILURES)
    keys = archive.table("runs").drop("config", "digest", strict=False).collect_schema()
    return pl.DataFrame(schema={**keys, **FAILURE_COLUMNS})


def series_of(runs: pl.DataFrame) -> str:
    """The key that a sweep's figures set side by side."""
    if runs["placement"].count():
        return "placement"
    return "mobile_query" if runs["query"].count() else "network"


def unpaired(archive: Archive) -> pl.DataFrame:
    """The finished members of sweeps that have the seed of a failed run with which they are compared."""
    found = [pl.DataFrame(schema=dict.fromkeys(MEMBER, pl.String))]
    if FAILURES in archive.names:
        members = archive.summary("sweeps").join(archive.summary("runs").drop("config"), on="run_id")
        swept = archive.manifest.get("swept", {})
        for (sweep, variant), failed in failed_runs(archive).group_by("sweep", "variant"):
            finished = members.filter(sweep=sweep, variant=variant)
            found.append(_unpaired(finished, failed, swept.get(sweep, [])))
    return pl.concat(found)


def _unpaired(finished: pl.DataFrame, failed: pl.DataFrame, swept: list[str]) -> pl.DataFrame:
    """Cells are compared if only their series differs; where no series is swept, all are."""
    series = series_of(failed)
    others = [key for key in swept if key.partition(".")[0] != series]
    panel = others if others != swept else []
    # A cell without any finished run is in no comparison, and so costs the others no seed.
    gaps = failed.join(finished, on=["sweep", *swept], how="semi", nulls_equal=True)
    return finished.join(gaps, on=[*panel, "seed"], how="semi", nulls_equal=True).select(MEMBER)


def notes_on_failures(archive: Archive) -> Iterator[str]:
    if failed := failed_runs(archive)["run_id"].n_unique():
        yield (
            f"{failed:,} of {failed + archive.rows('runs'):,} runs failed: see the table {FAILURES}. "
            "If failing depends on what a run measures, means over the others are biased."
        )
    if left_out := unpaired(archive)["run_id"].n_unique():
        yield (
            f"To keep comparisons paired, means leave out {left_out:,} of the finished runs, "
            "for which a run that they are compared with failed on the same seed."
        )
