"""Chooses runs of an archive by their sweep and keys, and gives their configs and metrics as plain data."""

import copy
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import polars as pl

from dcep.analysis.applications import TITLES
from dcep.analysis.measures import (
    DELAYS,
    FROM_THE_LOG,
    LARGEST,
    MEASURES,
    Measures,
    deadlines,
    measures_of,
    plugged_in,
)
from dcep.analysis.metrics import application_metrics
from dcep.analysis.metrics.base import Metric, measures_in
from dcep.analysis.metrics.by_run import ByRun, Unmeasurable
from dcep.analysis.metrics.checks import instance_of
from dcep.analysis.metrics.evaluation import columns
from dcep.analysis.metrics.stored import completed, has_log, lacking, updated, with_events, without_log
from dcep.analysis.oracles import oracle_runs
from dcep.analysis.samples import (
    LIFETIME,
    OUTLIVED,
    Events,
    as_observed,
    covariates,
    events_behind,
    or_censored,
)
from dcep.analysis.spec import BASELINE, CONTESTANT, LABELS, same_value
from dcep.analysis.wording import listing
from dcep.archive.migration import is_later_table
from dcep.archive.pack import conditions
from dcep.archive.reader import Archive
from dcep.archive.schema import MESSAGES, file_name
from dcep.core.settings import choices
from dcep.core.sources import plug_in_kinds
from dcep.errors import InputError, warn

FlatConfig = dict[str, Any]  # hashable values by dotted key; a group's own key has the name of its option
FlatConfigs = dict[str, FlatConfig]  # by run id

Criteria = Sequence[tuple[str, Sequence[Any]]]  # keys, each with the values that it may have
Values = dict[str, dict[str, Any]]  # by column and run id; None where there was nothing to measure

# Shown unless others are asked for, as far as an archive has them. The last three are the ns-3 study's.
MAIN_METRICS = (
    "delivery_ratio",
    "delay_mean_s",
    "overhead_messages",
    "overhead_bytes",
    "air_bytes",
    "delay_p90_s",
    "olsr_bytes",
    "aodv_bytes",
)
NOT_KEYS = ("run_id", "oracle", "config", "digest")
MAX_NESTING = 32


@dataclass(frozen=True)
class StoredInput:
    """Equal to any other with the same content."""

    digest: str
    path: str = field(compare=False)

    def __str__(self) -> str:
        return self.path


class RunSet:
    """The runs of one sweep and variant; None takes any. Metrics may be one query's or application's."""

    def __init__(
        self,
        archive: Archive,
        sweep: str | None = None,
        variant: str | None = None,
        query_id: int | None = None,
        application: str | None = None,
    ) -> None:
        if application is not None and application not in TITLES:
            raise InputError(f"application: there is no {application!r}; {choices(application, TITLES)}")
        if application and query_id is not None:
            raise InputError("application: a query belongs to one already; give either")
        self.application = application
        self.archive, self.sweep, self.variant, self.query_id = archive, sweep, variant, query_id
        self.measures = measures_of(archive)
        self.narrowed = bool(sweep or variant not in (BASELINE, None))
        self._metrics_table = "metrics" if query_id is None else "query_metrics"
        members = _members(archive)
        for key, value in ("variant", variant), ("sweep", sweep):
            if value is not None:
                if value not in members[key]:
                    found = set(members[key].drop_nulls())
                    raise InputError(f"{key}: {archive.source} has no {value!r}; {choices(value, found)}")
                members = members.filter(pl.col(key) == value)
        self.ids: Collection[str] = set(members["run_id"])

    def where(self, criteria: Criteria) -> Self:
        own, source = copy.copy(self), self.archive.source
        for key, wanted in criteria:
            if key in LABELS and own.labels:
                own.configs = {id: own.configs[id] for id in own._labelled(key, wanted)}
                own.ids, own.narrowed = own.configs.keys(), True
                continue
            configs = own.configs.values()
            if not (found := values_of(configs, key)):
                raise InputError(f"{key}: no run of {source} has it; {choices(key, keys_of(configs))}")
            if not (fitting := [value for value in found if any(_is(value, each) for each in wanted)]):
                raise InputError(
                    f"{key}: no run of {source} has {listing(wanted)}; there is {listing(found)}"
                )
            own.configs = {
                id: each for id, each in own.configs.items() if key in each and each[key] in fitting
            }
            own.ids, own.narrowed = own.configs.keys(), True
        return own

    @cached_property
    def labels(self) -> FlatConfigs:
        """Of a contest's runs. They are in no config, so that runs pair with those of other archives."""
        runs = self.archive.summary("runs")
        if CONTESTANT not in runs:
            return {}
        return runs.select("run_id", *LABELS).rows_by_key("run_id", named=True, unique=True)

    def _labelled(self, key: str, wanted: Sequence[Any]) -> list[str]:
        labels = {id: self.labels[id][key] for id in self.configs}
        if not (ids := [id for id, label in labels.items() if label in wanted]):
            found = listing(list(dict.fromkeys(filter(None, labels.values()))))
            raise InputError(
                f"{key}: no run of {self.archive.source} has {listing(wanted)}; there is {found}"
            )
        return ids

    def with_metrics(self, given: Iterable[object] | type[Metric]) -> tuple[Self, list[str]]:
        """With those that are classes computed from the log, in place of any stored one; and all names."""
        keys = self.archive.table("runs").collect_schema().names()
        given = [given] if isinstance(given, type | Metric) else given
        wanted = [each if isinstance(each, str) else instance_of(each, keys) for each in given]
        names = [each if isinstance(each, str) else each.kind for each in wanted]
        own = self._with_deadlines(names)
        if not (metrics := [each for each in wanted if isinstance(each, Metric)]):
            return own, names
        for metric in metrics:
            self._check_whole_runs(metric.kind)
            if names.count(metric.kind) > 1:
                raise InputError(f"metric: two are called {metric.kind}; give one another `name`")
        run_ids = self.runs()["run_id"].to_list()
        for column in columns(metrics, ByRun(self._logged), run_ids):
            for run_id, error in column.failures.items():
                raise InputError(f"{error}, in run {run_id}")
            warn(list(column.warnings()))
            own.metrics = own.metrics | {column.name: dict(zip(run_ids, column.values, strict=True))}
        own.measures = own.measures | {metric.kind: metric.measure for metric in metrics}
        return own, names

    def _with_deadlines(self, names: Sequence[str]) -> Self:
        own = copy.copy(self)
        if new := deadlines(name for name in names if name not in self.measures):
            own.measures, own.metrics = self.measures | new, self.metrics | _by_run(self._of_events(new))
        return own

    def _of_events(self, measures: Measures) -> pl.DataFrame:
        due = self.metrics.get("expected", {})
        rows = [(id, due.get(id)) for id in self.ids]
        runs = pl.DataFrame(rows, {"run_id": pl.String, "expected": pl.Float64}, orient="row")
        runs = with_events(
            runs.cast({"expected": pl.Int64}), self.archive, measures, self.application, self.query_id
        )
        return runs.drop("expected")

    @cached_property
    def _delays(self) -> dict[str, bytes | None]:
        runs = self._of_events({"delays": MEASURES["delay_p50_s"]})
        return dict(zip(runs["run_id"], runs["delays"], strict=True))

    def _percent(self, metric: str) -> int | None:
        """The ns-3 validation's delays are of packets, of which it has each run's percentiles alone."""
        return (
            self.measures[metric].percent if metric in self.measures and "expected" in self.metrics else None
        )

    def notes_on_log(self, names: Iterable[str]) -> list[str]:
        """If some of these metrics need one, and it has none."""

        def needs_one(name: str) -> bool:
            timely = name in self.measures and self.measures[name].deadline_ns is not None
            return timely or bool(self._percent(name)) or (name in FROM_THE_LOG and name not in self.metrics)

        wanted = [] if has_log(self.archive) else list(filter(needs_one, names))
        return [without_log(self.archive, wanted)] * bool(wanted)

    def _logged(self, name: str) -> pl.LazyFrame:
        if is_later_table(name, self.archive.manifest):
            raise Unmeasurable(f"this archive is older than the table {name}")
        if MESSAGES not in self.archive.manifest["tables"]:
            raise InputError(
                f"{self.archive.source}: this kind of study keeps no log to compute a metric from"
            )
        return completed(self.archive, name)

    def _check_whole_runs(self, metric: str) -> None:
        if self.application or self.query_id is not None:
            option = "application" if self.application else "query_id"
            raise InputError(
                f"{option}: the plug-in {metric} has one value for a whole run; leave either out"
            )

    def check_has(self, names: Iterable[str], elsewhere: Collection[str] = ()) -> None:
        """Says how to get a plug-in's metric that it lacks, of this project or known `elsewhere`."""
        for name in (name for name in names if name not in MEASURES and name not in self.metrics):
            if name in self.measures:
                self._check_whole_runs(name)
            elif name in (*elsewhere, *plug_in_kinds(Metric.GROUP)):
                raise InputError(
                    f"metric: {self.archive.source} was made without {name}, and reading executes nothing. "
                    f"Repeat its sweep or run where config/metric/{name}.py is (a sweep reuses its cached "
                    "runs), or pass the class to dcep.summarise"
                )

    def runs(self) -> pl.DataFrame:
        """Their rows of that table."""
        return self.archive.summary("runs").filter(pl.col("run_id").is_in(list(self.ids)))

    @cached_property
    def configs(self) -> FlatConfigs:
        archive, configs = self.archive, {}
        runs, inputs = archive.summary("runs"), archive.manifest["inputs"]
        for run in runs.iter_rows(named=True):
            plain = archive.config(run) if "config" in run else {k: run[k] for k in run if k not in NOT_KEYS}
            configs[run["run_id"]] = {
                key: StoredInput(inputs[value], value) if "." in key and value in inputs else value
                for key, value in flat(plain).items()
            }
        if len(configs) < runs.height or not all(type(each.get("seed")) is int for each in configs.values()):
            raise InputError(f"{archive.source / file_name('runs')}: expected each run once, with a seed")
        return {run_id: config for run_id, config in configs.items() if run_id in self.ids}

    @cached_property
    def metrics(self) -> Values:
        """With the sums of them that claims may name."""
        archive, name, query_id = self.archive, self._metrics_table, self.query_id
        table = updated(archive, name, archive.summary(name).lazy()).collect()
        runs = archive.summary("runs").select("run_id")
        if query_id is not None:
            own = table.filter(pl.col("query_id").cast(pl.String) == str(query_id)).drop("query_id")
            if own.is_empty():
                raise InputError(
                    f"query_id: no run of {archive.source} has a query {query_id}; they count from 0"
                )
            table = runs.join(own, on="run_id", how="left", maintain_order="left")
        elif self.application:
            own = application_metrics(archive.table, self.application)
            if own.is_empty():
                raise InputError(
                    f"application: no run of {archive.source} has {TITLES[self.application].lower()}"
                )
            table = runs.join(own, on="run_id", how="left", maintain_order="left")
        numbers = table.select(pl.selectors.numeric() | pl.selectors.boolean()).cast(pl.Float64)
        sane = all((column.abs() < LARGEST).all() for column in numbers)
        if not sane or not table["run_id"].equals(runs["run_id"]):
            raise InputError(f"{archive.source / file_name(name)}: expected a row of finite numbers per run")
        for key in (key for key in plugged_in(self.measures) if key in numbers):
            if not numbers[key].is_between(self.measures[key].lower, self.measures[key].upper).all():
                raise InputError(f"{archive.source / file_name(name)}: {key} passes the manifest's bounds")
        return _by_run(numbers.with_columns(runs["run_id"], **measures_in(numbers.columns)))

    @cached_property
    def covariates(self) -> Values:
        return _by_run(covariates(self.archive))

    @cached_property
    def conditions(self) -> Values:
        return _by_run(conditions(self.archive))

    @cached_property
    def variants(self) -> dict[str, str]:
        return variants_of(self.archive)

    @cached_property
    def oracles(self) -> set[str]:
        return set(oracle_runs(self.archive.summary("runs"))["run_id"])

    def unmeasured(self) -> list[str]:
        """The metrics that are newer than the archive. If they are asked for, they are null."""
        return lacking(self._metrics_table, self.archive.summary(self._metrics_table).columns)

    def observed(self, metric: str, run_ids: Sequence[str]) -> list[float | None]:
        """With lifetimes censored, and for a percentile each run's events."""
        if percent := self._percent(metric):
            return as_observed(map(self._delays.get, run_ids), percent)
        own = list(map(self.metrics.get(metric, {}).get, run_ids))
        return or_censored(own, map(self.covariates[OUTLIVED].get, run_ids)) if metric == LIFETIME else own

    def events(self, metric: str, run_ids: Sequence[str]) -> Events | None:
        """Those behind a delay. The ns-3 validation's delays are of packets."""
        if metric not in DELAYS or "expected" not in self.metrics:
            return None
        columns = self.metrics["true_positives"], self.metrics["expected"]
        return events_behind(metric, *(int(sum(column[id] or 0 for id in run_ids)) for column in columns))


def _members(archive: Archive) -> pl.DataFrame:
    if "sweeps" in archive.names:
        return archive.summary("sweeps").cast(pl.String)
    return archive.summary("runs").select("run_id", sweep=pl.lit("sweep"), variant=pl.lit(BASELINE))


def variants_of(archive: Archive) -> dict[str, str]:
    """By run id, for the runs that were made only under other assumptions than the baseline's."""
    members = _members(archive).filter((pl.col("variant") != BASELINE).all().over("run_id"))
    return dict(members.select("run_id", "variant").unique("run_id", keep="first").iter_rows())


def _by_run(table: pl.DataFrame) -> Values:
    ids = table["run_id"].to_list()
    return {column.name: dict(zip(ids, column, strict=True)) for column in table.drop("run_id")}


def flat(plain: Mapping[str, Any]) -> FlatConfig:
    """Less the logging options, which change no result, and a query's text that follows from other keys."""
    config = dict(_leaves({key: value for key, value in plain.items() if key != "log"}))
    if "query.selectivity" in config and config.get("query") != "custom":
        config.pop("query.text", None)
    return config


def _leaves(plain: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    for key, value in plain.items():
        if isinstance(value, dict) and len(path) < MAX_NESTING:
            yield from _leaves(value, (*path, key))
        else:
            yield ".".join(path if key == "name" and len(path) == 1 else (*path, key)), _scalar(value)


def _scalar(value: Any) -> Any:
    if value == "inf":
        return float("inf")
    if isinstance(value, str | int | float | None):
        return value
    return json.dumps(value, default=str, separators=(",", ":"))


def values_of(configs: Iterable[FlatConfig], key: str) -> list[Any]:
    """Those of the runs that have the key, each once."""
    return list(dict.fromkeys(config[key] for config in configs if key in config))


def keys_of(configs: Iterable[FlatConfig]) -> list[str]:
    return list(dict.fromkeys(key for config in configs for key in config))


def differing(one: FlatConfig, other: FlatConfig) -> list[str]:
    return [key for key in one | other if one.get(key) != other.get(key)]


def outermost(keys: Sequence[str]) -> list[str]:
    """Without those of a group that is among them, as an option brings keys of its own."""
    return [key for key in keys if "." not in key or key.partition(".")[0] not in keys]


def _is(value: Any, wanted: Any) -> bool:
    return same_value(value, _scalar(wanted)) or str(value) == str(wanted)


def distinguishing_keys(rows: Sequence[Mapping[str, Any]], preferred: Sequence[str]) -> list[str]:
    """Enough keys to tell all the rows apart: the preferred ones that vary, and others as far as needed."""
    every = sorted(keys_of(map(dict, rows)), key=lambda key: key.count("."))
    varying = [key for key in dict.fromkeys([*preferred, *every]) if len({row.get(key) for row in rows}) > 1]
    keys: list[str] = []
    classes = [0] * len(rows)
    for key in varying:
        numbers: dict[Any, int] = {}
        finer = [
            numbers.setdefault((old, row.get(key)), len(numbers))
            for old, row in zip(classes, rows, strict=True)
        ]
        # One entry of a mapping, such as scenario.sources.A, would pass for all that differs in it.
        same_mapping = any(key.split(".")[:2] == told.split(".")[:2] for told in keys)
        if key in preferred or same_mapping or len(numbers) > len(set(classes)):
            keys.append(key)
            classes = finer
    return keys
