"""How precise a sweep's means are so far."""

import math
from pathlib import Path

import polars as pl

from dcep.analysis.measures import MEASURES
from dcep.analysis.results import MEMBER, unpaired
from dcep.analysis.samples import by_seed, covariates, domain_in
from dcep.analysis.spec import BASELINE
from dcep.archive.reader import Archive
from dcep.study.plan import Plan
from dcep.study.stopping import Widths


def widest_intervals(plan: Plan, folder: Path) -> Widths:
    """Of the stopping rule's metric, over the points of the figures.

    A point with nothing to measure has no say, unless all are so.
    """
    assert plan.until
    archive, metric = Archive(folder), plan.until.metric
    values = archive.table("metrics").with_columns(MEASURES[metric].of(pl.col).alias(metric))
    members = archive.table("sweeps").filter(variant=BASELINE)
    members = members.join(unpaired(archive).lazy(), on=MEMBER, how="anti")
    runs = members.join(archive.table("runs").drop("config"), on="run_id").join(values, on="run_id").collect()
    runs = runs.join(covariates(archive), on="run_id", how="left")
    widths = [
        own
        for sweep, keys in plan.swept.items()
        for cell in runs.filter(sweep=sweep).partition_by(list({*keys, "placement"}))
        if (own := Widths.of(list(by_seed(cell, metric).values()), domain_in([cell], metric)))
    ]
    return Widths(*map(max, zip(*widths, strict=True))) if widths else Widths(math.inf, math.inf)
