"""A selection of runs as polars frames: any of their tables, or their means over seeds; and the caveats."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics, summaries
from dcep.analysis.diagnostics import notes_on
from dcep.analysis.measures import Measures, costs_among, domain_of, plugged_in, unknown_metric
from dcep.analysis.metrics import delivered, load
from dcep.analysis.metrics.base import Metric
from dcep.analysis.metrics.stored import check_log, completed, lacking
from dcep.analysis.oracles import named
from dcep.analysis.results import failed_runs, notes_on_failures, series_of, unpaired
from dcep.analysis.samples import DETERMINISTIC, OUTLIVED, Events, at_least, covariates
from dcep.analysis.selection import MAIN_METRICS, RunSet, distinguishing_keys
from dcep.analysis.spec import BASELINE, CONTESTANT, LABELS
from dcep.analysis.statistics import Estimate
from dcep.analysis.summaries import ESTIMATE, EVENTS
from dcep.analysis.tables import as_written, with_interval
from dcep.analysis.verdicts import SCHEMA, by_point_estimates
from dcep.analysis.wording import text_of
from dcep.archive.digest import frame_digest
from dcep.archive.reader import METRICS, Archive
from dcep.archive.schema import CLAIMS, FAILURES, LOSSES, MESSAGES, SENSITIVITY, SUMMARY_TABLES, traffic_of
from dcep.core.blame import shown
from dcep.core.sources import source_of
from dcep.core.units import SECOND
from dcep.errors import InputError, warn

_JUDGEMENTS = {"claims": CLAIMS, "sensitivity": SENSITIVITY}


def read_table(selection: RunSet, name: str) -> pl.LazyFrame:
    """With the keys of its run beside each row."""
    archive, runs = selection.archive, selection.runs()
    if name in _JUDGEMENTS:
        if selection.narrowed:
            raise InputError(f"{name}: has no rows by run to choose from")
        if not archive.path(_JUDGEMENTS[name]).exists():
            raise InputError(f"{archive.source}: has no {_JUDGEMENTS[name]}")
        return as_written(archive.csv(_JUDGEMENTS[name], schema_overrides=SCHEMA)).lazy()
    if name == FAILURES:
        if selection.narrowed:
            raise InputError(f"{FAILURES}: lists every failed run, with its sweep and variant; choose none")
        return failed_runs(archive).lazy()
    if name == "runs":
        return runs.lazy()
    rows = _losses(selection).lazy() if name == "losses" else _rows(archive, name, runs)
    columns = rows.collect_schema().names()
    keys = runs.drop("config", "digest", strict=False)
    keys = keys.rename({key: f"run_{key}" for key in keys.columns if key != "run_id" and key in columns})
    joined = rows.join(keys.lazy(), on="run_id", maintain_order="left")
    return joined.select(*map(pl.selectors.by_name, dict.fromkeys([*keys.columns, *columns])))


def _rows(archive: Archive, name: str, runs: pl.DataFrame) -> pl.LazyFrame:
    """A run logs either its hops or their totals, and the table that is left empty must not sum to 0."""
    if name == "timings":
        return archive.timings().lazy()
    if name in ("delays", "load"):
        check_log(archive, [f"table {name}"])
        if name == "load":
            return load.by_node(archive.table)
        events = delivered(archive.table).sort(pl.all())
        return events.select(pl.exclude("delay_ns"), delay_s=pl.col("delay_ns") / SECOND)
    rows = completed(archive, name)
    if name == "traffic":
        totals = pl.concat([rows, traffic_of(archive.table(MESSAGES), "run_id")], how="diagonal")
        return totals.sort(pl.all())
    if name in (MESSAGES, "contents"):
        totalled = archive.table("traffic").join(runs.lazy(), on="run_id", how="semi")
        if totalled.head(1).collect().height:
            raise InputError(
                f"{archive.source}: log.level=metrics kept no {name}; the table traffic has totals"
            )
    return rows


def _losses(selection: RunSet) -> pl.DataFrame:
    from dcep.analysis import losses

    archive = selection.archive
    if selection.variant != BASELINE:  # other runs would seem to have missed nothing
        raise InputError(f"losses: are counted only for the variant {BASELINE}")
    if not archive.path(LOSSES).exists():
        raise InputError(f"{archive.source}: has no {LOSSES}; dcep explain gives a run's losses")
    return archive.csv(LOSSES, schema_overrides=losses.SCHEMA)


def means(selection: RunSet, metrics: Sequence[str | Metric | type[Metric]], wide: bool) -> pl.DataFrame:
    """As `dcep.summarise` describes them."""
    selection, wanted = selection.with_metrics(metrics)
    selection.check_has(wanted)
    available, groups = list(selection.metrics), defaultdict(list)
    for run_id, config in selection.configs.items():
        groups[frozenset(item for item in config.items() if item[0] != "seed")].append(run_id)
    variants = selection.variants
    rows = [
        dict(sorted(items), variant=variants.get(ids[0], BASELINE)) | selection.labels.get(ids[0], {})
        for items, ids in groups.items()
    ]
    listed = distinguishing_keys(
        rows, ["variant", *(LABELS if selection.labels else selection.runs().columns)]
    )
    columns = {key: _key_column(key, [row.get(key) for row in rows]) for key in listed}
    oracles = [ids[0] in selection.oracles for ids in groups.values()]
    if any(oracles) and wide:
        name = CONTESTANT if CONTESTANT in columns else "placement"
        policies = [row[name] or row["placement"] for row in rows]
        columns[name] = pl.Series(name, list(map(named, policies, oracles)))
    elif any(oracles):
        columns["oracle"] = pl.Series("oracle", oracles)
    keys, left_out = list(columns.values()), _unpaired(selection)
    paired = [[id for id in ids if id not in left_out] for ids in groups.values()]
    seeds = [len(ids) for ids in paired]
    names = shown_metrics(wanted, available, selection.unmeasured(), selection.measures)
    warn(selection.notes_on_log(names))
    short = _underdelivering(selection, [columns[key] for key in listed], paired)
    cells, frames = [], []
    for name in names:
        estimates = [_mean(selection, name, ids) for ids in paired]
        events = [selection.events(name, ids) for ids in paired]
        marks = short if name in costs_among(selection.measures) else [None] * len(groups)
        if wide:
            cells.append(pl.Series(name, list(map(partial(_cell, name), estimates, events, seeds, marks))))
        else:
            numbers = list(map(partial(summaries.row, ()), estimates, events))
            frame = pl.DataFrame(numbers, ESTIMATE | EVENTS, orient="row")
            marked = pl.Series(shortfall.COLUMN, marks, pl.Boolean)
            frames.append(frame.select(*keys, pl.lit(name).alias("metric"), *ESTIMATE, marked, *EVENTS))
    return pl.DataFrame([*keys, *cells, pl.Series("seeds", seeds)]) if wide else pl.concat(frames)


def shown_metrics(
    wanted: Sequence[str], available: Sequence[str], null: Sequence[str], known: Measures
) -> list[str]:
    for name in (name for name in wanted if name not in ("all", *available, *null)):
        raise InputError(f"metric: {unknown_metric(name, available)}")
    if "all" in wanted:
        return list(available)
    usual = [name for name in (*MAIN_METRICS, *plugged_in(known)) if name in available]
    return list(dict.fromkeys(wanted)) or usual or list(available)


def series(selection: RunSet) -> str:
    """The key whose values are set against each other. The ns-3 validation has no queries."""
    runs = selection.runs()
    return series_of(runs) if {"placement", "query"} <= {*runs.columns} else "placement"


def caveats(archive: Archive, run_ids: Collection[str]) -> Iterator[str]:
    """What the archive's own report would say of them, and whether its numbers were edited."""
    for name in (name for name in SUMMARY_TABLES if name in archive.names):
        if frame_digest(archive.summary(name)) != archive.manifest["tables"][name]["digest"]:
            yield f"The table {name} does not match its digest: run dcep verify."
    runs = archive.summary("runs").filter(pl.col("run_id").is_in(list(run_ids)))
    yield from notes_on(runs.join(archive.summary("metrics"), on="run_id"))
    yield from notes_on_failures(archive)
    if covariates(archive)[OUTLIVED].is_nan().any():
        yield "This summary lacks the runs' lengths, so it has no mean lifetime where batteries lasted."
    if by_point_estimates(archive):
        yield "Its stored verdicts are release 1's, from point estimates. Run the study again for today's."
    if averaged_percentiles(archive):
        yield "Its stored claims took the mean of the runs' percentiles. Run the study again to pool them."
    yield from archive.manifest.get("warnings", [])
    for name, about in archive.manifest.get(METRICS, {}).items():
        with suppress(InputError):
            if (source := source_of(Metric.GROUP, name)) and source.digest != about["digest"]:
                yield f"Its {name} was computed by other source than {shown(source.files[0])} now has."


def averaged_percentiles(archive: Archive) -> bool:
    """Whether it has claims on a percentile from before those were pooled."""
    columns = archive.table("metrics").collect_schema().names()
    if not (archive.path(CLAIMS).exists() and "load_fairness" in lacking("metrics", columns)):
        return False
    claims = archive.csv(CLAIMS, infer_schema=False)
    return "metric" in claims and "delay_p95_s" in claims["metric"]


def _unpaired(selection: RunSet) -> set[str]:
    """Run ids. A run that two sweeps share may be unpaired in just one."""
    chosen = {"sweep": selection.sweep, "variant": selection.variant}
    members = unpaired(selection.archive).iter_rows(named=True)
    return {row["run_id"] for row in members if all(v in (None, row[k]) for k, v in chosen.items())}


def _underdelivering(selection: RunSet, keys: list[pl.Series], groups: list[list[str]]) -> list[bool]:
    """As in a report's table. A policy's own settings go with it, as other policies have none."""
    deliveries = [_mean(selection, "delivery_ratio", ids).value for ids in groups]
    compared = series(selection)
    others = [key.name for key in keys if key.name.partition(".")[0] != compared and key.name != CONTESTANT]
    return shortfall.in_any_panel(
        pl.DataFrame([*keys, pl.Series("delivery_ratio", deliveries, pl.Float64)]), others
    )


def _key_column(key: str, values: Sequence[Any]) -> pl.Series:
    """Numbers stay numbers; anything else is text."""
    if all(
        value is None or (type(value) in (int, float) and not 2**53 < abs(value) < 1e999) for value in values
    ):
        return pl.Series(key, values, strict=False)
    return pl.Series(key, [None if value is None else text_of(value) for value in values], pl.String)


def _mean(selection: RunSet, metric: str, run_ids: list[str]) -> Estimate:
    domain = domain_of(metric, selection.measures, (selection.metrics["expected"][id] for id in run_ids))
    exact = all(selection.covariates[DETERMINISTIC][id] for id in run_ids)
    own = [value for value in selection.observed(metric, run_ids) if value is not None]
    return statistics.mean(own, domain=domain._replace(exact=exact))


def _cell(metric: str, estimate: Estimate, events: Events | None, seeds: int, short: bool | None) -> str:
    text = at_least(estimate, metric) + with_interval(*estimate[:3])
    text += f" n={estimate.seeds}" * (0 < estimate.seeds < seeds) + (events.remark() if events else "")
    return text + shortfall.DAGGER * bool(short and estimate.seeds)
