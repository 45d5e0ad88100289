"""Computes an archive's metrics and claims again, from what they should follow from."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from dcep.analysis.metrics import summary_tables
from dcep.analysis.samples import LIFETIME
from dcep.analysis.verdicts import SCHEMA, by_point_estimates
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS, MANIFEST, SENSITIVITY, STUDY, TIMINGS, file_name
from dcep.errors import InputError
from dcep.study.sharing.differences import first_difference
from dcep.study.sharing.findings import Finding, by_this_simulator
from dcep.study.sharing.integrity import Tables
from dcep.study.sharing.recipes import Recipe
from dcep.study.sharing.wording import counted

BATCH_ROWS = 8_000_000
TOLERANCE = 1e-9  # claims are sums of floats, whose last digits may differ between machines


def check_metrics(tables: Tables, recipe: Recipe) -> Iterator[Finding]:
    archive, uncomputed = tables.archive, set[str]()
    if not recipe.logged or archive.left_out or tables.unreadable:
        yield Finding("unchecked", "metrics", "there is no whole log to compute them from")
        return
    for run_ids in _batches(tables):
        try:
            fresh = summary_tables(partial(tables.of_runs, run_ids=run_ids))
        except (InputError, pl.exceptions.ColumnNotFoundError) as error:
            if by_this_simulator(archive):
                raise
            cause = str(error).partition(";")[0]
            yield Finding("unchecked", "metrics", f"this version needs more than that one logged ({cause})")
            return
        for name in (name for name in fresh if name in archive.names):
            stored = tables.of_runs(name, run_ids)
            if difference := first_difference(stored, fresh[name].lazy(), "recomputed"):
                of = "" if len(run_ids) == tables.runs.height else f", counted from run {run_ids[0]}"
                yield Finding("failed", "metrics", f"{file_name(name)}{of}: {difference}")
                return
            uncomputed |= set(stored.collect_schema()) - set(fresh[name].columns)
    yield Finding("ok", "metrics", f"recomputed from the log for {counted(tables.runs.height, 'run')}")
    if uncomputed:
        yield Finding("unchecked", "metrics", f"this version has no {', '.join(sorted(uncomputed))}")


def _batches(tables: Tables) -> Iterator[list[str]]:
    """Of runs, so that memory does not grow with the archive."""
    batch: list[str] = []
    rows = 0
    for run_id in tables.runs["run_id"]:
        if rows >= BATCH_ROWS:
            yield batch
            batch, rows = [], 0
        batch.append(run_id)
        rows += tables.rows_of(run_id)
    yield batch


def check_claims(tables: Tables, recipe: Recipe) -> Iterator[Finding]:
    archive = tables.archive
    names = [name for name in (CLAIMS, SENSITIVITY) if archive.path(name).exists()]
    if not names:
        return
    if tables.unreadable:
        yield Finding("unchecked", "claims", "a table cannot be read")
        return
    outdated, changed = by_point_estimates(archive), dict[str, int]()
    with tempfile.TemporaryDirectory() as scratch:
        view = _judged_again(archive, recipe, Path(scratch))
        for name in names:
            stored, fresh = (each.csv(name, schema_overrides=SCHEMA) for each in (archive, view))
            if lacking := {"claim", "measured", "verdict"} - set(stored.columns):
                raise InputError(f"{archive.source / name}: expected the column {min(lacking)}")
            if outdated:
                changed.setdefault(
                    name, sum(a != b for a, b in zip(stored["verdict"], fresh["verdict"], strict=False))
                )
                # Release 1 also left censored lifetimes out of its means.
                stored, fresh = (
                    each.drop("low", "high", "verdict", strict=False).filter(
                        pl.col("metric").ne_missing(LIFETIME)
                    )
                    for each in (stored, fresh)
                )
            if difference := first_difference(stored.lazy(), fresh.lazy(), "recomputed", TOLERANCE):
                yield Finding("failed", "claims", f"{name}: {difference}")
                return
    if count := archive.csv(names[0], infer_schema=False).height:
        yield Finding("ok", "claims", f"{count:,} measured{' and judged' * (not outdated)} again")
    if outdated:
        today = f"{changed[CLAIMS]:,} of them would differ today"
        yield Finding("unchecked", "verdicts", f"they are release 1's, from point estimates; {today}")


def _judged_again(archive: Archive, recipe: Recipe, folder: Path) -> Archive:
    """In a folder of links, as the analysis writes beside the tables."""
    for name in (MANIFEST, STUDY, TIMINGS, *map(file_name, archive.names)):
        (folder / name).symlink_to(archive.path(name).absolute())
    try:
        recipe.judge(folder)
    except InputError as error:
        raise InputError(str(error).replace(str(folder), str(archive.source))) from None
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{archive.source / STUDY}: does not fit the tables ({error!r:.200})") from None
    return Archive(folder)
