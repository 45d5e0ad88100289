"""The metric plug-ins. They are worked out with an archive, and kept in it as data for all that reads it."""

import json
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.measures import MEASURES, deadlines, described, unknown_metric
from dcep.analysis.metrics import summary_tables
from dcep.analysis.metrics.base import Metric
from dcep.analysis.metrics.by_run import ByRun, Unmeasurable
from dcep.analysis.metrics.checks import check_declarations, check_name
from dcep.analysis.metrics.evaluation import check_query, columns
from dcep.archive.reader import METRICS
from dcep.archive.schema import RUN_TABLES
from dcep.core.blame import place_of, shown
from dcep.core.parts import kinds, named
from dcep.core.sources import Source, offered, plug_in_kinds, source_of
from dcep.errors import InputError
from dcep.sim.config import RunConfig


class Summaries(NamedTuple):
    tables: dict[str, pl.DataFrame]  # `metrics`, with a column for each plug-in, and `query_metrics`
    manifest: dict[str, Any]  # what an archive's manifest says of those columns
    sources: list[Source]  # behind them
    warnings: list[str]  # to show, and for the manifest's


def metric_sources() -> tuple[list[Source], list[str]]:
    """The project's, the installed and the offered ones, unexecuted; and why others cannot be read."""
    sources: list[Source] = []
    warnings = []
    for kind in sorted(plug_in_kinds(Metric.GROUP)):
        try:
            sources += filter(None, [source_of(Metric.GROUP, kind)])
        except InputError as error:
            warnings.append(f"{error}. The metric {kind} is left out.")
    for source in sources:  # no mere warning, as dcep's own numbers would pass for the plug-in's
        _check_name(source)
    return sources, warnings


def _check_name(source: Source) -> None:
    check_name(source.kind, place_of(source.files[0], 1), RunConfig.model_fields)


def summaries(tables: Tables, sources: Sequence[Source] | None = None) -> Summaries:
    """`summary_tables`, with the plug-ins of `sources`, or else with all. A failing one is only a warning.

    `tables("runs")` must have `run_id` and `config`.
    """
    frames, manifest = summary_tables(tables), {}
    sources, warnings = metric_sources() if sources is None else (sources, [])
    metrics: dict[str, tuple[Metric, Source]] = {}
    for source in sources:
        try:
            metrics[source.kind] = loaded(source), source
        except InputError as error:
            warnings.append(f"{error}. The metric {source.kind} is left out.")
    if metrics:
        log = ByRun(lambda name: frames[name].lazy() if name in frames else tables(name))
        found = columns([metric for metric, _ in metrics.values()], log)
        warnings += [warning for column in found for warning in column.warnings()]
        frames["metrics"] = frames["metrics"].hstack([column.series() for column in found])
        manifest[METRICS] = {
            column.name: described(metric.measure, source.digest) | {"failures": len(column.failures)}
            for column, (metric, source) in zip(found, metrics.values(), strict=True)
        }
    return Summaries(frames, manifest, [source for _, source in metrics.values()], warnings)


def check_known(name: str) -> None:
    """Raises ValueError. It executes nothing."""
    if name not in MEASURES and name not in kinds(Metric) and not deadlines([name]):
        raise ValueError(unknown_metric(name, kinds(Metric)))


def check_usable(names: Collection[str], sources: Sequence[Source], totalled: bool) -> None:
    """Before anything is simulated for a study that needs these: tries them on a run without rows.

    `totalled` says that all its runs have log.level=metrics.
    """
    if not (needed := [source for source in sources if source.kind in names]):
        return
    tables = {name: pl.DataFrame(schema={"run_id": pl.String, **own}) for name, own in RUN_TABLES.items()}
    config = json.dumps({"log": {"level": "metrics" if totalled else "full"}})
    tables["runs"] = pl.DataFrame({"run_id": [""], "config": [config]})
    tables |= summary_tables(lambda name: tables[name].lazy())
    for source in needed:
        try:
            check_query(loaded(source), partial(ByRun(lambda name: tables[name].lazy()).table, ""))
        except Unmeasurable as why:
            raise InputError(f"{source}: the study needs it, but {why}") from None


def loaded(source: Source) -> Metric:
    """Executes it."""
    _check_name(source)
    try:
        with offered([source]):
            metric = named(Metric, source.kind)  # type: ignore[type-abstract]
    except ValueError as error:  # pydantic's
        raise InputError(
            f"{place_of(source.files[0], 1)}: a metric has no config, so give each field a valid default"
        ) from error
    if source.is_loose and (settings := source.files[0].with_suffix(".yaml")).exists():
        raise InputError(f"{shown(settings)}:1: a metric has no config, so this would not be read")
    check_declarations(metric)
    return metric
