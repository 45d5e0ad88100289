"""How precise a sweep's means are so far."""

import math
from pathlib import Path

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.failures import MEMBER, unpaired
from dcep.analysis.measures import MEASURES
from dcep.analysis.results import by_seed
from dcep.analysis.spec import BASELINE
from dcep.archive.reader import Archive
from dcep.study.plan import Plan


def widest_interval(plan: Plan, folder: Path) -> float:
    """The largest half-width of the stopping rule's metric over the points of the figures.

    A point with nothing to measure has no say, unless all are so. One value gives an endless interval.
    """
    assert plan.until
    archive, metric = Archive(folder), plan.until.metric
    values = archive.table("metrics").select("run_id", MEASURES[metric].of(pl.col).alias(metric))
    members = archive.table("sweeps").filter(variant=BASELINE)
    members = members.join(unpaired(archive).lazy(), on=MEMBER, how="anti")
    runs = members.join(archive.table("runs").drop("config"), on="run_id").join(values, on="run_id").collect()
    widths = []
    for sweep, keys in plan.swept.items():
        for cell in runs.filter(sweep=sweep).partition_by(list({*keys, "placement"})):
            mean, _, high, _ = statistics.mean(list(by_seed(cell, metric).values()))
            if mean is not None:
                widths.append(math.inf if high is None else high - mean)
    return max(widths, default=math.inf)
