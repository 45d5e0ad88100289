"""All the checks of an archive, cheapest first: digests, then metrics and claims, then reruns."""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from dcep.analysis.diagnostics import timed_out
from dcep.analysis.measures import deadlines, measures_of, needs_log
from dcep.analysis.reading import averaged_percentiles
from dcep.analysis.samples import LIFETIME
from dcep.analysis.verdicts import SCHEMA, by_point_estimates
from dcep.analysis.wording import counted, first_difference
from dcep.archive.migration import spells_out_windows
from dcep.archive.pack import CONDITIONS, conditions
from dcep.archive.plug_ins import stored_sources
from dcep.archive.reader import Archive
from dcep.archive.schema import (
    CLAIMS,
    FIGURES,
    MANIFEST,
    REPORT,
    RUN_TABLES,
    SENSITIVITY,
    STUDY,
    TIMINGS,
    file_name,
)
from dcep.archive.writer import ArchiveWriter
from dcep.core.sources import offered
from dcep.errors import InputError
from dcep.study.provenance import provenance
from dcep.study.verification.inputs import Inputs
from dcep.study.verification.integrity import (
    Finding,
    Tables,
    by_this_simulator,
    check_configs,
    check_files,
    guarded,
)
from dcep.study.verification.metrics import TOLERANCE, MetricChecks, metric_plug_ins
from dcep.study.verification.reproducers import Reproducer, Run, reproducer_of
from dcep.study.verification.trust import Trust

Lacks = dict[str, list[str]]  # by run id: what it would take to execute its plug-ins

# The last digit of a projected position, and so of the time of a link, depends on the code that projects it.
_PROJECTED = {"trajectories": 1e-8, "links": 1e-8}


def verify(
    archive: Archive,
    rerun: int = 0,
    run_ids: Sequence[str] = (),
    input_folders: Sequence[Path] = (),
    trusted: bool = False,
) -> Iterator[Finding]:
    """Unless it is `trusted`, no plug-in is executed: neither the archive's, nor a copy that is here."""
    inputs, tables = Inputs(archive, input_folders), Tables(archive)
    reproducer = reproducer_of(archive, inputs)
    needs = {run["run_id"]: reproducer.plug_ins(run) for run in tables.runs.iter_rows(named=True)}
    trust = Trust(archive, chain(*needs.values(), metric_plug_ins(archive)), trusted)
    lacks = {run_id: list(filter(None, map(trust.lack, wanted))) for run_id, wanted in needs.items()}
    runs = _sample(tables, reproducer, rerun, run_ids, lacks)
    trust.announce()
    with offered(trust.sources, alone=True):
        yield from _checks(tables, reproducer, inputs, runs, lacks, MetricChecks(tables, trust))


def _checks(
    tables: Tables,
    reproducer: Reproducer,
    inputs: Inputs,
    runs: Sequence[Run],
    lacks: Lacks,
    metrics: MetricChecks,
) -> Iterator[Finding]:
    archive = tables.archive
    yield from tables.check(reproducer.logged)
    if reproducer.logged:
        yield from guarded(archive, "run digests", tables.check_run_digests())
    yield from guarded(archive, "configs", check_configs(tables, reproducer))
    yield from guarded(archive, "files", check_files(archive, inputs))
    yield from guarded(archive, "metrics", metrics.of_archive(reproducer.logged))
    yield from guarded(archive, "claims", _check_claims(tables, reproducer))
    yield from guarded(archive, "plug-ins", _check_plug_ins(archive, lacks))
    for run in runs:
        yield from guarded(archive, "rerun", _check_rerun(tables, reproducer, run, metrics))
    if rest := tables.runs.height - len(runs):
        yield Finding("unchecked", "rerun", f"{counted(rest, 'run')} not simulated again; see --rerun")
    if archive.path(REPORT).exists() or archive.path(FIGURES).exists():
        yield Finding("unchecked", "figures", "whether the figures and the report show what the tables hold")


def unlike_this_code(archive: Archive) -> list[str]:
    """The versions that differ between the archive and this installation."""
    return [
        f"{name} {archive.manifest[part].get(name)} (here {own})"
        for part, versions in provenance().items()
        if part in ("code", "dependencies")
        for name, own in versions.items()
        if archive.manifest[part].get(name) != own
    ]


def _check_claims(tables: Tables, reproducer: Reproducer) -> Iterator[Finding]:
    archive = tables.archive
    names = [name for name in (CLAIMS, SENSITIVITY) if archive.path(name).exists()]
    if not names:
        return
    if tables.unreadable:
        yield Finding("unchecked", "claims", "a table cannot be read")
        return
    outdated, changed = by_point_estimates(archive), dict[str, int]()
    averaged, unpooled, skipped = averaged_percentiles(archive), _beyond_checking(archive), dict[str, int]()
    with tempfile.TemporaryDirectory() as scratch:
        view = _judged_again(archive, reproducer, Path(scratch))
        for name in names:
            stored, fresh = (each.csv(name, schema_overrides=SCHEMA) for each in (archive, view))
            if lacking := {"claim", "measured", "verdict"} - set(stored.columns):
                raise InputError(f"{archive.source / name}: expected the column {min(lacking)}")
            if "metric" in stored and (left_out := stored["metric"].is_in(unpooled).sum()):
                skipped[name] = int(left_out)
                # Holm's correction depends on every claim.
                stored, fresh = (
                    each.filter(~pl.col("metric").is_in(unpooled).fill_null(False)).drop("holm", strict=False)
                    for each in (stored, fresh)
                )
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
                raise InputError(f"{name}: {difference}")
    if count := archive.csv(names[0], infer_schema=False).height - skipped.get(names[0], 0):
        yield Finding("ok", "claims", f"{count:,} measured{' and judged' * (not outdated)} again")
    if count := skipped.get(names[0], 0):
        why = "took the mean of the runs' percentiles, which are pooled today" if averaged else "need the log"
        yield Finding("unchecked", "claims", f"{count:,} that {why}")
    if outdated:
        today = f"{changed[CLAIMS]:,} of them would differ today"
        yield Finding("unchecked", "verdicts", f"they are release 1's, from point estimates; {today}")


def _beyond_checking(archive: Archive) -> list[str]:
    """The metrics whose stored claims cannot be measured again."""
    if not archive.left_out:
        return ["delay_p95_s"] * averaged_percentiles(archive)
    claims = archive.csv(CLAIMS, infer_schema=False)
    named = claims["metric"].drop_nulls().to_list() if "metric" in claims else []
    known = deadlines(named) | measures_of(archive)
    return [name for name in named if name in known and needs_log(known[name])]


def _judged_again(archive: Archive, reproducer: Reproducer, folder: Path) -> Archive:
    """In a folder of links, as the analysis writes beside the tables."""
    for name in (MANIFEST, STUDY, TIMINGS, *map(file_name, archive.names)):
        (folder / name).symlink_to(archive.path(name).absolute())
    try:
        reproducer.judge(folder)
    except InputError as error:
        raise InputError(str(error).replace(str(folder), str(archive.source))) from None
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{archive.source / STUDY}: does not fit the tables ({error!r:.200})") from None
    return Archive(folder)


def _sample(
    tables: Tables, reproducer: Reproducer, count: int, named: Sequence[str], lacks: Lacks
) -> list[Run]:
    """The named runs and `count` more, drawn afresh each time: a forger must not know which.

    Those that lack a plug-in are left to `_check_plug_ins`.
    """
    runs = {run["run_id"]: run for run in tables.runs.iter_rows(named=True) if reproducer.repeatable(run)}
    for run_id in (run_id for run_id in named if run_id not in runs):
        raise InputError(f"--run: {tables.archive.source} has no run {run_id} that dcep can simulate")
    if count and not runs:
        raise InputError(f"--rerun: {tables.archive.source} has no run that dcep can simulate")
    others = [run_id for run_id in runs if run_id not in named and not lacks[run_id]]
    drawn = random.SystemRandom().sample(others, min(count, len(others)))
    return [runs[run_id] for run_id in (*dict.fromkeys(named), *drawn) if not lacks[run_id]]


def _check_plug_ins(archive: Archive, lacks: Lacks) -> Iterator[Finding]:
    if stored := stored_sources(archive):
        yield Finding("ok", "plug-ins", f"digests of the source of {', '.join(map(str, stored))}")
    for lack, runs in Counter(chain.from_iterable(lacks.values())).items():
        yield Finding("unchecked", "plug-ins", f"{counted(runs, 'run')} cannot be repeated without {lack}")


def _check_rerun(
    tables: Tables, reproducer: Reproducer, run: Run, metrics: MetricChecks
) -> Iterator[Finding]:
    archive, run_id = tables.archive, run["run_id"]
    cut_short = f"run {run_id} is not repeatable, as placement.time_limit_s stopped its solver"
    if _timed_out(archive, run_id):
        yield Finding("unchecked", "rerun", cut_short)
        return
    with tempfile.TemporaryDirectory() as scratch:
        writer = ArchiveWriter(Path(scratch, "archive"))
        try:
            reproducer.repeat(run, Path(scratch), writer)
        except InputError as error:
            raise InputError(f"run {run_id} cannot be simulated here: {error}") from None
        writer.write_manifest(provenance() | {"inputs": {}})
        fresh = Archive(Path(scratch, "archive"))
        if _timed_out(fresh, run_id):
            yield Finding("unchecked", "rerun", f"{cut_short} on this machine")
            return
        for name, rows in _comparable(tables, fresh):
            stored, rerun = tables.of_runs(name, [run_id]), rows.filter(run_id=run_id)
            if tolerance := 0 if by_this_simulator(archive) else _PROJECTED.get(name, 0):
                stored, rerun = (each.cast({pl.Int64: pl.Float64}) for each in (stored, rerun))
            if difference := first_difference(stored, rerun, "rerun", tolerance):
                raise InputError(f"run {run_id}, {file_name(name)}: {difference}")
        if difference := metrics.of_rerun(run_id, fresh):
            raise InputError(f"run {run_id}, {file_name('metrics')}: {difference}")
    yield Finding("ok", "rerun", f"run {run_id} gives the same {'metrics' if archive.left_out else 'rows'}")


def _timed_out(archive: Archive, run_id: str) -> bool:
    return run_id in timed_out(archive.summary("metrics"))["run_id"]


def _comparable(tables: Tables, fresh: Archive) -> Iterator[tuple[str, pl.LazyFrame]]:
    """The log first, as it shows where a difference begins."""
    archive = tables.archive
    rows = fresh.table if spells_out_windows(archive.version) else fresh.stored
    for name in sorted(fresh.names, key=lambda name: (name not in RUN_TABLES, name == "runs")):
        if name in archive.names and name not in tables.unreadable:
            # A run's digest covers all its tables and columns, of which another version may have others.
            other = name == "runs" and not by_this_simulator(archive)
            yield name, rows(name).drop(["digest"] if other else [], strict=False)
    if CONDITIONS in archive.names and CONDITIONS not in tables.unreadable:
        yield CONDITIONS, conditions(fresh).lazy()
