"""The metric plug-ins. They are worked out with an archive, and kept in it as data for all that reads it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.measures import described
from dcep.analysis.metrics import summary_tables
from dcep.analysis.metrics.base import Metric
from dcep.analysis.metrics.by_run import ByRun
from dcep.analysis.metrics.evaluation import check_declarations, check_name, columns
from dcep.archive.reader import METRICS
from dcep.core.blame import shown
from dcep.core.parts import named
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
    return sources, warnings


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
            name: described(metric.measure, source.digest) for name, (metric, source) in metrics.items()
        }
    return Summaries(frames, manifest, [source for _, source in metrics.values()], warnings)


def loaded(source: Source) -> Metric:
    """Executes it."""
    place = f"{shown(source.files[0])}:1"
    check_name(source.kind, place, RunConfig.model_fields)
    try:
        with offered([source]):
            metric = named(Metric, source.kind)  # type: ignore[type-abstract]
    except ValueError as error:  # pydantic's
        raise InputError(f"{place}: a metric has no config, so each field needs a valid default") from error
    check_declarations(metric)
    return metric
