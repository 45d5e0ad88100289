"""The numbers behind the figures: a row per measure and group of runs, with its interval."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.measures import MEASURES
from dcep.analysis.results import by_seed, mean_of
from dcep.analysis.statistics import Estimate
from dcep.units import SECOND

ESTIMATE: dict[str, Any] = {"mean": pl.Float64, "low": pl.Float64, "high": pl.Float64, "seeds": pl.Int64}

INTERVALS = "Means over seeds, with 95 % Student t intervals."
OVERHEAD_RATIO = "Overhead ratio"
DELIVERY_DIFFERENCE = "Delivery ratio difference"
DELAY_DIFFERENCE = "Delay difference (s)"


def _groups(runs: pl.DataFrame, keys: Sequence[str]) -> Iterator[tuple[tuple[Any, ...], pl.DataFrame]]:
    yield from runs.group_by(keys, maintain_order=True) if keys else [((), runs)]


def frame(rows: list[tuple[Any, ...]], runs: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    schema = {"measure": pl.String, **{key: runs.schema[key] for key in keys}, **ESTIMATE}
    return pl.DataFrame(rows, schema, orient="row")


def means(runs: pl.DataFrame, keys: Sequence[str], measures: Sequence[str]) -> pl.DataFrame:
    groups = list(_groups(runs, keys))
    rows = [
        (MEASURES[measure].label, *values, *mean_of(group, measure))
        for measure in measures
        for values, group in groups
    ]
    return frame(rows, runs, keys)


def selectivity(runs: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """That achieved, with a column for that `asked`."""
    asked = [group["selectivity_asked"][0] for _, group in _groups(runs, keys)]
    return means(runs, keys, ["selectivity_achieved"]).with_columns(asked=pl.Series(asked, dtype=pl.Float64))


def paired(
    runs: pl.DataFrame, keys: Sequence[str], reference: str, overhead: str, delays: pl.DataFrame
) -> pl.DataFrame:
    """Each other placement against `reference`, seed by seed. `keys` leave the placement out."""
    rows = []
    for values, group in _groups(runs, keys):
        base = group.filter(placement=reference)
        for (placement,), other in _groups(group.filter(pl.col("placement") != reference), ["placement"]):
            delivered = by_seed(other, "delivery_ratio"), by_seed(base, "delivery_ratio")
            estimates = {
                OVERHEAD_RATIO: statistics.ratio(by_seed(other, overhead), by_seed(base, overhead)),
                DELIVERY_DIFFERENCE: statistics.difference(*delivered).clipped(-1.0, 1.0),
                DELAY_DIFFERENCE: common_delay_difference(other, base, delays),
            }
            rows += [(label, *values, placement, *estimate) for label, estimate in estimates.items()]
    return frame(rows, runs, [*keys, "placement"]).with_columns(reference=pl.lit(reference))


def common_delay_difference(first: pl.DataFrame, second: pl.DataFrame, delays: pl.DataFrame) -> Estimate:
    return statistics.mean(list(common_delay_gaps(first, second, delays).get((), {}).values()))


def common_delay_gaps(
    first: pl.DataFrame, second: pl.DataFrame, delays: pl.DataFrame, keys: Sequence[str] = ()
) -> dict[tuple[Any, ...], dict[int, float]]:
    """How much later `first` notified, by the values of `keys` and by seed.

    On the events that both delivered, as a policy that loses its slow events would else look fast.
    """
    place = [*keys, "seed"]
    one, other = (runs.select("run_id", *place).join(delays, on="run_id") for runs in (first, second))
    both = one.join(other, on=[*place, "query_id", "expected_id"], nulls_equal=True)
    gap_ns = (pl.col("delay_ns") - pl.col("delay_ns_right")).cast(pl.Int128)
    gaps: dict[tuple[Any, ...], dict[int, float]] = {}
    for *cell, seed, total_ns, events in both.group_by(place).agg(gap_ns.sum(), pl.len()).iter_rows():
        gaps.setdefault(tuple(cell), {})[seed] = total_ns / (events * SECOND)
    return gaps
