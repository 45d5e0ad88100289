"""Results as polars frames, for `dcep.read`, `dcep.summarise` and `dcep table`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.measures import MEASURES
from dcep.analysis.spec import BASELINE
from dcep.analysis.tables import as_written, with_interval
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS, SENSITIVITY
from dcep.errors import InputError
from dcep.settings import choices
from dcep.sharing.configs import Configs, configs_of, key_column, selected, telling_keys
from dcep.sharing.measuring import chosen, metrics_of

_JUDGEMENTS = {"claims": CLAIMS, "sensitivity": SENSITIVITY}


def read(
    archive: str | Path,
    table: str = "metrics",
    *,
    where: Sequence[str] = (),
    sweep: str | None = None,
    variant: str | None = BASELINE,
) -> pl.LazyFrame:
    """A table of an archive's folder or zip, with the keys of its run beside each row.

    `where` takes runs by items like "scenario.nodes=25,35". Of a study that was also run under other
    assumptions, only those of `variant` are read; None reads them all.
    """
    opened = Archive(archive)
    if table in _JUDGEMENTS:
        if where or sweep or variant not in (BASELINE, None):
            raise InputError(f"{table}: has no rows by run to choose from")
        return _judgements(opened, _JUDGEMENTS[table]).lazy()
    runs = opened.summary("runs")
    ids = _configs(opened, where, sweep, variant) if where else _members(opened, sweep, variant)
    runs = runs.filter(pl.col("run_id").is_in(list(ids)))
    if table == "runs":
        return runs.lazy()
    rows = opened.table(table)
    columns = rows.collect_schema().names()
    keys = runs.drop("config", "digest", strict=False)
    keys = keys.rename({key: f"run_{key}" for key in keys.columns if key != "run_id" and key in columns})
    joined = rows.join(keys.lazy(), on="run_id", maintain_order="left")
    return joined.select(*map(pl.selectors.by_name, dict.fromkeys([*keys.columns, *columns])))


def summarise(
    archive: str | Path,
    metrics: Sequence[str] = (),
    *,
    where: Sequence[str] = (),
    sweep: str | None = None,
    variant: str | None = BASELINE,
    wide: bool = False,
) -> pl.DataFrame:
    """Means over seeds with 95 % intervals, and over nothing else: a row per config and metric.

    If `wide`, each metric is a column of rounded text instead. Runs are chosen as by `read`.
    """
    opened = Archive(archive)
    values = metrics_of(opened)
    names = chosen([metrics] if isinstance(metrics, str) else metrics, list(values))
    groups = defaultdict(list)
    for run_id, config in _configs(opened, where, sweep, variant).items():
        groups[frozenset(item for item in config.items() if item[0] != "seed")].append(run_id)
    configs = [dict(sorted(items)) for items in groups]
    columns = opened.summary("runs").columns
    keys = [
        key_column(key, [config.get(key) for config in configs]) for key in telling_keys(configs, columns)
    ]
    estimates = {
        name: [_mean(name, [values[name][id] for id in ids]) for ids in groups.values()] for name in names
    }
    if wide:
        seeds = [len(ids) for ids in groups.values()]
        cells = [pl.Series(name, list(map(_cell, own, seeds))) for name, own in estimates.items()]
        return pl.DataFrame([*keys, *cells, pl.Series("seeds", seeds)])
    schema = {"mean": pl.Float64, "low": pl.Float64, "high": pl.Float64, "seeds": pl.Int64}
    return pl.concat(
        pl.DataFrame(own, schema, orient="row").select(*keys, pl.lit(name).alias("metric"), *schema)
        for name, own in estimates.items()
    )


def _mean(metric: str, values: list[float | None]) -> statistics.Estimate:
    estimate = statistics.mean([value for value in values if value is not None])
    return estimate.clipped(0.0, MEASURES[metric].upper or math.inf) if metric in MEASURES else estimate


def _cell(estimate: statistics.Estimate, seeds: int) -> str:
    return with_interval(*estimate[:3]) + (f" n={estimate.seeds}" if 0 < estimate.seeds < seeds else "")


def _judgements(archive: Archive, name: str) -> pl.DataFrame:
    from dcep.analysis.claims import SCHEMA

    if not archive.path(name).exists():
        raise InputError(f"{archive.source}: has no {name}")
    return as_written(archive.csv(name, schema_overrides=SCHEMA))


def _members(archive: Archive, sweep: str | None, variant: str | None) -> set[str]:
    if "sweeps" in archive.names:
        members = archive.summary("sweeps")
    else:
        members = archive.summary("runs").select("run_id", sweep=pl.lit("sweep"), variant=pl.lit(BASELINE))
    for key, value in ("variant", variant), ("sweep", sweep):
        if value is not None:
            if value not in members[key]:
                raise InputError(
                    f"{key}: {archive.source} has no {value!r}; {choices(value, set(members[key]))}"
                )
            members = members.filter(pl.col(key) == value)
    return set(members["run_id"])


def _configs(archive: Archive, where: Sequence[str], sweep: str | None, variant: str | None) -> Configs:
    from dcep.study.overrides import parse_overrides

    members = _members(archive, sweep, variant)
    configs = {run_id: config for run_id, config in configs_of(archive).items() if run_id in members}
    for key, values in parse_overrides([where] if isinstance(where, str) else where).items():
        configs = selected(configs, key, values, archive)
    return configs
