"""The claims and report of the ns-3 validation study."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.experiments.ns3_figures import OURS, THEIRS, write_figures
from dcep.analysis.experiments.spec import Agreement
from dcep.analysis.intervals import SHARE
from dcep.analysis.judging import Cell, Hypothesis, judged
from dcep.analysis.page import Table, facts_of, write_page
from dcep.analysis.tables import write_csv
from dcep.analysis.verdicts import Statement
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS, STUDY


def side_by_side(rows: pl.DataFrame, column: str, *keys: str) -> pl.DataFrame:
    """Each simulator's mean of a column, per case and further keys."""
    mean = {name: pl.col(column).filter(simulator=name).mean() for name in (OURS, THEIRS)}
    return rows.group_by("case", *keys).agg(**mean).sort("case", *keys)


def _matches(case: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(case, pattern) for pattern in patterns)


def _without(rows: pl.DataFrame, patterns: list[str]) -> pl.DataFrame:
    return rows.filter(
        pl.col("case").is_in([case for case in set(rows["case"]) if not _matches(case, patterns)])
    )


def _error(rows: pl.DataFrame, column: str, error: pl.Expr, *keys: str) -> Cell:
    """With a jackknife interval over dcep's seeds; ns-3's runs are taken as given."""

    def leaving_out(seed: int | None) -> Any:
        kept = rows.filter((pl.col("simulator") == THEIRS) | pl.col("seed").ne_missing(seed))
        return side_by_side(kept, column, *keys).select(error).item()

    seeds = sorted(set(rows.filter(simulator=OURS)["seed"]))
    return Cell(partial(statistics.jackknife, leaving_out(None), [leaving_out(seed) for seed in seeds]))


def _claims(runs: pl.DataFrame, sources: pl.DataFrame, targets: Agreement) -> Iterator[Hypothesis]:
    gap = (pl.col(OURS) - pl.col(THEIRS)).abs()
    points, worst = 100 * gap.mean(), 100 * (gap / pl.col(THEIRS)).fill_nan(0).max()
    unloaded = _without(runs, targets.loaded)
    overall: list[tuple[str, float, pl.DataFrame, Callable[[pl.DataFrame], Cell]]] = [
        (
            "Delivery ratio, unloaded cases: mean error in points",
            targets.mean_delivery,
            unloaded,
            lambda rows: _error(rows, "delivery_ratio", points),
        ),
        (
            "Delivery by source: mean error in points",
            targets.mean_source_delivery,
            sources,
            lambda rows: _error(rows, "delivery_ratio", points, "node"),
        ),
        (
            "90th percentile delay, unloaded cases: worst error in per cent",
            targets.delay_p90_percent,
            _without(unloaded, targets.few_deliveries),
            lambda rows: _error(rows, "delay_p90_s", worst),
        ),
        (
            "OLSR bytes: worst error in per cent",
            targets.olsr_bytes_percent,
            runs,
            lambda rows: _error(rows, "olsr_bytes", worst),
        ),
    ]
    for text, tolerance, rows, measure in overall:
        if rows.height:
            about = {"statistic": "jackknife", "metric": "the error against ns-3", "section": ""}
            yield Hypothesis(
                f"{text}, at most {tolerance:g}", Statement(0, tolerance), [measure(rows)], about
            )
    for case, _, theirs in side_by_side(runs, "delivery_ratio").drop_nulls().iter_rows():
        tolerance = targets.delivery_loaded if _matches(case, targets.loaded) else targets.delivery
        ours = runs.filter(case=case, simulator=OURS)["delivery_ratio"].to_list()
        about = {"statistic": "mean", "metric": "delivery_ratio", "section": ""}
        text = f"Delivery ratio within {tolerance:g} points of ns-3's ({case})"
        yield Hypothesis(
            text,
            Statement(theirs, tolerance / 100),
            [Cell(partial(statistics.mean, ours, domain=SHARE))],
            about,
        )


def _table(runs: pl.DataFrame) -> Table:
    columns = ["delivery_ratio", "delay_p50_s", "delay_p90_s", "delay_p99_s", "olsr_bytes", "data_mac_tx"]
    means = runs.group_by("case", "simulator").agg(pl.len().alias("runs"), pl.col(columns).mean())
    return Table("Numbers", "Means over runs.", means.columns, means.sort("case", "simulator").rows())


def review(folder: Path) -> None:
    archive = Archive(folder)
    study = archive.json(STUDY)
    keys = archive.table("runs").collect()
    runs, sources = (keys.join(archive.table(name).collect(), on="run_id") for name in ("metrics", "sources"))
    claims = judged(_claims(runs, sources, Agreement(**study["targets"])))
    write_csv(folder / CLAIMS, claims)
    write_figures(folder, runs, sources)
    origin = "recorded earlier" if keys["recorded"].any() else "run for this study"
    notes = [f"The published values are ns-3's, {origin}. As means of a few runs, they have noise too."]
    write_page(folder, study, claims, [_table(runs)], facts_of(archive, inputs=False), notes)
