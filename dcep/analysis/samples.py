"""What a group of runs says of a measure: a value per seed, their mean, and the events behind it."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dcep.analysis import statistics
from dcep.analysis.measures import DELAYS, MEASURES, PERCENTILES, TIMED, Measures, domain_of
from dcep.analysis.percentiles import Observed, least_events
from dcep.analysis.statistics import AtLeast, Domain, Estimate
from dcep.archive.reader import Archive
from dcep.core.units import SECOND

OUTLIVED = "outlived_s"  # how long its batteries lasted at least; null without any, and NaN if unknown
DETERMINISTIC = "deterministic"

_HAS_BATTERY = r'"battery_j": ?\d|"batteries": ?\{[^}]*": ?\d'
_LOSSLESS = r'"kind": ?"(ideal|wired)"'
# `rounds` draws its values so that they pass filters like these; any other test of them is a lottery.
_PLAIN_FILTER = re.compile(r"\[\s*value\s*[<>]=?\s*[\d.]+\s*\]")
# Whatever is not listed may draw lots. The first value of each key also stands in where a config lacks it.
_WITHOUT_CHANCE: dict[tuple[str, str], tuple[Any, ...]] = {
    ("network", "kind"): ("ideal", "wired"),
    ("scenario", "kind"): ("chain", "trace"),
    ("scenario", "pick"): ("longest_present",),
    ("workload", "kind"): ("rounds", "trace"),
    ("placement", "kind"): (
        *("centralized", "topology_tree", "heuristic", "producer_consumer"),
        *("optimal", "remote_areas", "one_hop_neighbors"),
    ),
    ("faults", "crash_every_s"): (None,),
    ("faults", "outage_every_s"): (None,),
    ("processing", "speed_spread"): (1,),
    ("processing", "shedding"): ("oldest", "newest", "least_likely"),
    ("queries", "sinks"): (1,),
}


def covariates(archive: Archive) -> pl.DataFrame:
    """A row per run: what an estimate must know of it beside its metrics."""
    runs = archive.summary("runs")
    config = runs["config"] if "config" in runs else pl.Series([""] * runs.height, dtype=pl.String)
    fixed = [
        bool(likely) and _deterministic(json.loads(text))
        for text, likely in zip(config, config.str.contains(_LOSSLESS), strict=True)
    ]
    if any(fixed):  # the wait before a resend is drawn
        resent = dict(archive.table("metrics").select("run_id", "retransmissions").collect().iter_rows())
        fixed = [own and resent.get(id) == 0 for own, id in zip(fixed, runs["run_id"], strict=True)]
    drained = config.str.contains(_HAS_BATTERY)
    runs = runs.select("run_id", pl.Series(DETERMINISTIC, fixed, pl.Boolean), drained=drained)
    if drained.any() and "phases" in archive.names:  # a summary of format 1 lacks them
        ends = archive.table("phases").select("run_id", "end_ns").collect()
        runs = runs.join(ends, on="run_id", how="left", maintain_order="left")
    ended_s = pl.col("end_ns") / SECOND if "end_ns" in runs else pl.lit(math.nan)
    return runs.select("run_id", DETERMINISTIC, pl.when("drained").then(ended_s).alias(OUTLIVED))


def _deterministic(config: dict[str, Any]) -> bool:
    if not config.get("workload") or not config.get("placement") or config.get("proximity"):
        return False
    queries = [config.get("query", {}), *config.get("queries", {}).get("others", [])]
    texts = " ".join(_PLAIN_FILTER.sub("", query.get("text") or "") for query in queries)
    if config["workload"].get("kind") == "rounds" and re.search(
        r"(?i)\[|\bwhere\b|\bvalue\b|[=<]|(?<!-)>", texts
    ):
        return False
    scenario = config.get("scenario", {})
    drawn_nodes = scenario.get("kind") == "trace" and isinstance(scenario.get("nodes"), int)
    return not drawn_nodes and all(
        config.get(group, {}).get(key, values[0]) in values
        for (group, key), values in _WITHOUT_CHANCE.items()
    )


LIFETIME = "network_lifetime_s"
FEW_EVENTS = 20


class Events(NamedTuple):
    """Those that a mean delay is taken over, in all seeds, and those that were due."""

    notified: int
    expected: int

    @property
    def few(self) -> bool:
        return 0 < self.notified < max(FEW_EVENTS, self.expected / 2)

    def remark(self) -> str:
        return f" ({self.notified:,} of {self.expected:,} events)" * self.few


class TooFew(Events):
    """For a percentile, which then has no value."""

    @property
    def few(self) -> bool:
        return self.notified > 0

    def remark(self) -> str:
        return f" (too few events: {self.notified:,})" * self.few


def events_behind(measure: str, notified: int, expected: int) -> Events:
    short = measure in PERCENTILES and notified < least_events(PERCENTILES[measure])
    return (TooFew if short else Events)(notified, expected)


def as_observed(delays: Iterable[bytes | None], percent: int) -> list[float | None]:
    """From each run's delays, as `with_events` packs them."""
    return [None if own is None else Observed(np.frombuffer(own), percent) for own in delays]


def or_censored(values: Iterable[float | None], ends: Iterable[float | None]) -> list[float | None]:
    """All are None if an end that is needed is unknown, as a mean of the others would be too short."""
    known = [
        AtLeast(end) if value is None and end is not None else value
        for value, end in zip(values, ends, strict=True)
    ]
    return [None] * len(known) if any(value and math.isnan(value) for value in known) else known


def values_of(runs: pl.DataFrame, measure: str) -> list[float | None]:
    if runs[measure].dtype == pl.Binary:
        return as_observed(runs[measure], PERCENTILES[measure])
    return or_censored(runs[measure], runs[OUTLIVED]) if measure == LIFETIME else runs[measure].to_list()


def by_seed(runs: pl.DataFrame, measure: str) -> dict[int, float]:
    values = defaultdict(list)
    for seed, value in zip(runs["seed"], values_of(runs, measure), strict=True):
        if value is not None:
            values[seed].append(value)
    return {seed: statistics.pooled(values[seed]) for seed in sorted(values)}


def deterministic(groups: Sequence[pl.DataFrame]) -> bool:
    columns = (runs.get_column(DETERMINISTIC, default=None) for runs in groups)
    return all(column is not None and column.all() for column in columns)


def domain_in(groups: Sequence[pl.DataFrame], measure: str, known: Measures = MEASURES) -> Domain:
    domain = domain_of(measure, known, (due for runs in groups for due in runs["expected"]))
    return domain._replace(exact=deterministic(groups) and measure not in TIMED)


def mean_of(runs: pl.DataFrame, measure: str, known: Measures = MEASURES) -> Estimate:
    return statistics.mean(list(by_seed(runs, measure).values()), domain=domain_in([runs], measure, known))


def at_least(estimate: Estimate, measure: str) -> str:
    """The sign before a censored mean. A percentile is known, even if its interval has no end."""
    return "≥ " * (measure == LIFETIME and estimate.high == math.inf)


def events_of(runs: pl.DataFrame, measure: str) -> Events | None:
    if measure not in DELAYS:
        return None
    return events_behind(measure, int(runs["true_positives"].sum()), int(runs["expected"].sum()))
