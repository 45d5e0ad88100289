"""Sequential sampling: the rule by which a sweep adds seeds until its intervals are narrow enough."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import Field, field_validator

from dcep.analysis import statistics
from dcep.analysis.measures import TIMED, deadlines, measures_of, needs_log
from dcep.analysis.metrics.base import measures_in
from dcep.analysis.metrics.stored import with_events
from dcep.analysis.results import MEMBER, unpaired
from dcep.analysis.samples import by_seed, covariates, domain_in
from dcep.analysis.spec import BASELINE
from dcep.analysis.statistics import Domain
from dcep.archive.reader import METRICS, Archive
from dcep.core.files import remove, write_text
from dcep.core.settings import Integer, Number, Settings, validated
from dcep.errors import InputError
from dcep.locations import CACHE
from dcep.study.grid import Grid
from dcep.study.metrics import check_known
from dcep.study.overrides import MAX_RUNS
from dcep.study.provenance import simulator_key

MIN_SEEDS = 5  # fewer say too little of the spread
MIN_TO_STOP = 20  # with ten, skewed values are too often narrow by luck
HALF_WIDTHS = CACHE / simulator_key() / "widths"
_PROVISIONAL = ".provisional"


class HalfWidths(NamedTuple):
    """How far an interval reaches from its mean; and how far the first half or quarter of the seeds said."""

    measured: float
    predicted: float

    @classmethod
    def of(cls, values: Sequence[float], domain: Domain) -> Self | None:
        """None if the values give an interval no scale, as zeros do."""

        def width(own: Sequence[float]) -> float:
            centre, low, high, _ = statistics.mean(own, domain=domain)
            if centre is None or low is None or high is None:
                return math.inf
            return max(centre - low, high - centre)

        measured = width(values)
        if math.isinf(measured) and not any(values):
            return None
        if measured and len(values) < MIN_TO_STOP:
            return cls(measured, math.inf)
        parts = (width(values[: max(2, math.ceil(len(values) / k))]) / math.sqrt(k) for k in (2, 4))
        return cls(measured, max(parts))


class Until(Settings):
    metric: str
    half_width: Annotated[Number, Field(gt=0)]
    max_seeds: Annotated[Integer, Field(ge=MIN_SEEDS, le=MAX_RUNS)]

    @field_validator("metric")
    @classmethod
    def _known(cls, metric: str) -> str:
        check_known(metric)
        if metric in TIMED:
            raise ValueError(f"{metric} differs from machine to machine, and so would the seeds")
        return metric

    def looks(self, first: int) -> list[int]:
        """The numbers of seeds at which to look. Doubling keeps the looks few, and with them the bias."""
        counts = [first]
        while counts[-1] < self.max_seeds:
            counts.append(min(2 * counts[-1], self.max_seeds))
        return counts

    def met(self, widths: HalfWidths) -> bool:
        """To stop at the first narrow interval would favour those that are narrow by luck, which miss."""
        return max(widths) <= self.half_width

    def outcome(self, seeds: int, widest: float) -> str:
        """For the report."""
        goal = f"every 95 % interval of {self.metric} was within ±{self.half_width:g}"
        if math.isnan(widest):
            return f"until: the sweep stopped at {seeds} seeds, because the metric {self.metric} fails"
        if widest > self.half_width:
            return f"until.max_seeds stopped the sweep at {seeds} seeds, before {goal}: one is ±{widest:.3g}"
        return f"the sweep stopped at {seeds} seeds because {goal}"


def stopping_rule(grids: Sequence[Grid]) -> Until | None:
    """Of a study's sweeps, which all get equally many seeds, so that comparisons stay paired."""
    if not any(grid.until for grid in grids):
        return None
    seeds = grids[0].axes.get("seed", [])
    if any(grid.until != grids[0].until or grid.axes.get("seed", []) != seeds for grid in grids):
        raise InputError("until: needs the same rule and the same seeds for all of a study's sweeps")
    if not all(type(seed) is int for seed in seeds) or len(set(seeds)) < MIN_SEEDS:
        raise InputError(f"until: needs at least {MIN_SEEDS} seeds to start from, as in 'seed=range(1,11)'")
    if any("seed" in keys for grid in grids for keys in grid.zips):
        raise InputError("until: cannot add seeds that vary together with another key")
    try:
        until = validated(Until, grids[0].until)
    except InputError as error:
        raise InputError(f"until.{error}") from None
    if until.max_seeds < len(set(seeds)):
        raise InputError(f"until.max_seeds: expected at least the sweep's own {len(set(seeds))} seeds")
    return until


def widest_intervals(metric: str, swept: Mapping[str, list[str]], folder: Path) -> HalfWidths:
    """Of the stopping rule's metric, over the points of the figures.

    A point with nothing to measure has no say, unless all are so. They are NaN if the metric fails.
    """
    archive = Archive(folder)
    known = deadlines([metric]) | measures_of(archive)
    if metric not in known or archive.manifest.get(METRICS, {}).get(metric, {}).get("failures"):
        return HalfWidths(math.nan, math.nan)
    values = archive.table("metrics")
    values = values.with_columns(**measures_in(values.collect_schema().names()))
    members = archive.table("sweeps").filter(variant=BASELINE)
    members = members.join(unpaired(archive).lazy(), on=MEMBER, how="anti")
    runs = members.join(archive.table("runs").drop("config"), on="run_id").join(values, on="run_id").collect()
    runs = runs.join(covariates(archive), on="run_id", how="left")
    runs = with_events(runs, archive, {metric: known[metric]} if needs_log(known[metric]) else {})
    widths = [
        own
        for sweep, keys in swept.items()
        for cell in runs.filter(sweep=sweep).partition_by(list({*keys, "placement"}))
        if (own := HalfWidths.of(list(by_seed(cell, metric).values()), domain_in([cell], metric, known)))
    ]
    return HalfWidths(*map(max, zip(*widths, strict=True))) if widths else HalfWidths(math.inf, math.inf)


def mark_provisional(name: str) -> None:
    """Half-widths that were measured without some failed runs hold only until those are tried again."""
    write_text(HALF_WIDTHS / name / _PROVISIONAL, "")


def forget_provisional(name: str) -> None:
    if (HALF_WIDTHS / name / _PROVISIONAL).exists():
        remove(HALF_WIDTHS / name)
