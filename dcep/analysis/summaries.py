"""The numbers behind the figures: a row per measure and group of runs, with its interval."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.measures import MEASURES, Measures
from dcep.analysis.samples import Events, domain_in, events_of, mean_of
from dcep.analysis.statistics import Estimate
from dcep.core.units import SECOND

ESTIMATE: dict[str, Any] = {"mean": pl.Float64, "low": pl.Float64, "high": pl.Float64, "seeds": pl.Int64}
EVENTS: dict[str, Any] = {"events": pl.Int64, "expected": pl.Int64}  # null unless the measure is a delay

INTERVALS = "Means over seeds, with 95 % intervals."


def _groups(runs: pl.DataFrame, keys: Sequence[str]) -> Iterator[tuple[tuple[Any, ...], pl.DataFrame]]:
    yield from runs.group_by(keys, maintain_order=True) if keys else [((), runs)]


def row(labels: Sequence[Any], estimate: Estimate, events: Events | None = None) -> tuple[Any, ...]:
    return *labels, *estimate, *(events or (None, None))


def frame(rows: list[tuple[Any, ...]], runs: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    schema = {"measure": pl.String, **{key: runs.schema[key] for key in keys}, **ESTIMATE, **EVENTS}
    return pl.DataFrame(rows, schema, orient="row")


def means(
    runs: pl.DataFrame, keys: Sequence[str], measures: Sequence[str], known: Measures = MEASURES
) -> pl.DataFrame:
    groups = list(_groups(runs, keys))
    rows = [
        row((known[measure].label, *values), mean_of(group, measure, known), events_of(group, measure))
        for measure in measures
        for values, group in groups
    ]
    return frame(rows, runs, keys)


def deliveries(runs: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """A row per cell: its keys, and its mean `delivery_ratio`."""
    return means(runs, keys, ["delivery_ratio"]).select(*keys, delivery_ratio="mean")


def common_delay(first: pl.DataFrame, second: pl.DataFrame, delays: pl.DataFrame) -> tuple[Estimate, Events]:
    """How much later `first` notified."""
    both = common_delays(first, second, delays)
    own, other = (dict(both.select("seed", side).iter_rows()) for side in ("first_s", "second_s"))
    events = Events(int(both["events"].sum()), int(first["expected"].sum()))
    return statistics.difference(own, other, domain=domain_in([first, second], "delay_mean_s")), events


def common_delays(
    first: pl.DataFrame, second: pl.DataFrame, delays: pl.DataFrame, keys: Sequence[str] = ()
) -> pl.DataFrame:
    """Each side's mean delay, by the values of `keys` and by seed.

    On the events that both delivered, as a policy that loses its slow events would else look fast.
    """
    place = [*keys, "seed"]
    one, other = (runs.select("run_id", *place).join(delays, on="run_id") for runs in (first, second))
    both = one.join(other, on=[*place, "query_id", "expected_id"], nulls_equal=True)
    first_s, second_s = (
        pl.col(name).cast(pl.Int128).sum().cast(pl.Float64) / pl.len() / SECOND
        for name in ("delay_ns", "delay_ns_right")
    )
    return both.group_by(place).agg(first_s=first_s, second_s=second_s, events=pl.len()).sort(place)
