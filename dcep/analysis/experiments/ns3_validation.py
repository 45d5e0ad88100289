"""The claims, figures and report of the ns-3 validation study."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.drawing.chart import Chart, Scale
from dcep.analysis.drawing.gallery import Entry, new_gallery
from dcep.analysis.experiments.spec import Agreement
from dcep.analysis.page import Table, facts_of, write_page
from dcep.analysis.plots.kinds import entry_of
from dcep.analysis.plots.layout import resolve
from dcep.analysis.plots.source import NS3_DELAYS, ns3_source
from dcep.analysis.spec import Plot
from dcep.analysis.statistics import SHARE
from dcep.analysis.tables import write_csv
from dcep.analysis.verdicts import Cell, Hypothesis, Statement, judged
from dcep.archive.reader import Archive
from dcep.archive.schema import CLAIMS, STUDY

OURS, THEIRS = "dcep", "ns-3"

_SECTION = "OLSR on the unit disk"
_ROUTING = ["olsr_bytes", "olsr_packets", "tcs_forwarded", "aodv_bytes", "aodv_packets"]
_PERCENTILES = "Delays are means of the runs' own percentiles, unless a run delivers too little for one."
_BY_CASE = {  # the measures, whether their axes are logarithmic, and the caption
    "delivery": (["delivery_ratio"], False, "Datagrams delivered."),
    "delay": (list(NS3_DELAYS), True, _PERCENTILES),
    "routing": (_ROUTING, True, "Routing traffic in a run."),
}
_BY_SOURCE = {"delivery_ratio": "Delivery ratio of a source"}
_LOSSES = {
    "lost_no_route_source": "No route at the source",
    "lost_no_route_relay": "No route at a relay",
    "lost_retry_out_of_range": "Retries, out of range",
    "lost_retry_in_range": "Retries, in range",
    "lost_queue_expired": "Expired in a queue",
    "lost_queue_full": "Queue full",
    "lost_loop_to_source": "Loop to the source",
    "lost_ttl_expired": "TTL expired",
    "lost_unknown": "Unknown",
}
_LOST = (
    "Datagrams lost in a run, by cause: a point per case. Under AODV, our ns-3 program files those whose "
    "source found no route with the relays'."
)


def figures(archive: Archive) -> Iterator[Entry]:
    source, targets = ns3_source(archive), Agreement(**archive.json(STUDY)["targets"])
    runs, sources = source.grids[None].runs, _rows(archive, "sources")
    if sources.height:
        by_source = _agreement(sources, _BY_SOURCE, False, "A point per source and case.", "node")
        yield Entry("delivery_by_source", by_source, "All cases")
    if losses := {name: words for name, words in _LOSSES.items() if runs[name].sum()}:
        yield Entry("losses", _agreement(runs, losses, True, _LOST), "All cases")
    groups = {"": (_SECTION, _in_no_family(runs, targets))} | {
        f"_{name}": (family.title, _among(runs, family.cases)) for name, family in targets.families.items()
    }
    for suffix, (section, own) in groups.items():
        where = {"case": sorted(set(own["case"]))}
        for name, (wanted, log, caption) in _BY_CASE.items():
            if measures := [y for y in wanted if y in own and own[y].count() and (own[y].sum() or not log)]:
                plot = Plot(y=measures, kind="line", x="case", where=where, log=log, caption=caption)
                yield entry_of(name + suffix, resolve(source, plot), section)


def _rows(archive: Archive, table: str) -> pl.DataFrame:
    return archive.table("runs").join(archive.table(table), on="run_id").collect()


def _agreement(rows: pl.DataFrame, labels: dict[str, str], log: bool, caption: str, *keys: str) -> Chart:
    """dcep's mean of each column over ns-3's: they agree on the diagonal."""
    pairs = pl.concat(
        side_by_side(rows, column, *keys).with_columns(cause=pl.lit(label))
        for column, label in labels.items()
    )
    top = pairs.select(pl.max_horizontal(OURS, THEIRS).max()).item()
    return Chart(
        "scatter",
        pairs.with_columns(measure=pl.lit("")),
        {"": Scale(OURS, log=log)},
        x=[THEIRS],
        y=OURS,
        col=["cause"],
        caption=caption,
        labels={THEIRS: THEIRS},
        guides=pl.DataFrame({"path": 0, "x": [0, top], "y": [0, top], "filled": False}, strict=False),
        csv=pairs,
    )


def side_by_side(rows: pl.DataFrame, column: str, *keys: str) -> pl.DataFrame:
    """Each simulator's mean of a column, per case and further keys."""
    mean = {name: pl.col(column).filter(simulator=name).mean() for name in (OURS, THEIRS)}
    return rows.group_by("case", *keys).agg(**mean).sort("case", *keys)


def _matches(case: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(case, pattern) for pattern in patterns)


def _among(rows: pl.DataFrame, patterns: list[str], matching: bool = True) -> pl.DataFrame:
    cases = [case for case in set(rows["case"]) if _matches(case, patterns) == matching]
    return rows.filter(pl.col("case").is_in(cases))


def _in_no_family(rows: pl.DataFrame, targets: Agreement) -> pl.DataFrame:
    return _among(rows, [case for family in targets.families.values() for case in family.cases], False)


def _error(rows: pl.DataFrame, column: str, error: pl.Expr, *keys: str) -> Cell:
    """With a jackknife interval over dcep's seeds; ns-3's runs are taken as given."""

    def leaving_out(seed: int | None) -> Any:
        kept = rows.filter((pl.col("simulator") == THEIRS) | pl.col("seed").ne_missing(seed))
        return side_by_side(kept, column, *keys).select(error).item()

    seeds = sorted(set(rows.filter(simulator=OURS)["seed"]))
    return Cell(partial(statistics.jackknife, leaving_out(None), [leaving_out(seed) for seed in seeds]))


def _claims(runs: pl.DataFrame, sources: pl.DataFrame, targets: Agreement) -> Iterator[Hypothesis]:
    gap = (pl.col(OURS) - pl.col(THEIRS)).abs()
    in_points = "mean error in points", 100 * gap.mean()
    in_percent = "worst error in per cent", 100 * (gap / pl.col(THEIRS)).fill_nan(0).max()
    others, sources = _in_no_family(runs, targets), _in_no_family(sources, targets)
    unloaded = _among(others, targets.loaded, False)
    timed = _among(unloaded, targets.few_deliveries, False)
    overall = {
        "Delivery ratio, unloaded cases": (targets.mean_delivery, unloaded, "delivery_ratio", []),
        "Delivery by source": (targets.mean_source_delivery, sources, "delivery_ratio", ["node"]),
        "90th percentile delay, unloaded cases": (targets.delay_p90_percent, timed, "delay_p90_s", []),
        "OLSR bytes": (targets.olsr_bytes_percent, others, "olsr_bytes", []),
    }
    for family in targets.families.values():
        own = _among(runs, family.cases)
        overall[f"Delivery ratio, {family.title}"] = family.mean_delivery, own, "delivery_ratio", []
        overall[f"Routing bytes, {family.title}"] = family.routing_bytes_percent, own, "routing_bytes", []
    for text, (tolerance, rows, column, keys) in overall.items():
        what, error = in_points if column == "delivery_ratio" else in_percent
        if rows.height:
            about = {"statistic": "jackknife", "metric": "the error against ns-3", "section": ""}
            cell = _error(rows, column, error, *keys)
            yield Hypothesis(f"{text}: {what}, at most {tolerance:g}", Statement(0, tolerance), [cell], about)
    for case, _, theirs in side_by_side(runs, "delivery_ratio").drop_nulls().iter_rows():
        tolerance = targets.delivery_loaded if _matches(case, targets.loaded) else targets.delivery
        ours = runs.filter(case=case, simulator=OURS)["delivery_ratio"].to_list()
        about = {"statistic": "mean", "metric": "delivery_ratio", "section": ""}
        text = f"Delivery ratio within {tolerance:g} points of ns-3's ({case})"
        cell = Cell(partial(statistics.mean, ours, domain=SHARE))
        yield Hypothesis(text, Statement(theirs, tolerance / 100), [cell], about)


def _table(runs: pl.DataFrame) -> Table:
    columns = ["delivery_ratio", "delay_p50_s", "delay_p90_s", "delay_p99_s", "routing_bytes", "data_mac_tx"]
    means = runs.group_by("case", "simulator").agg(pl.len().alias("runs"), pl.col(columns).mean())
    return Table(
        "Numbers", f"Means over runs. {_PERCENTILES}", means.columns, means.sort("case", "simulator").rows()
    )


def review(folder: Path) -> None:
    archive = Archive(folder)
    study = archive.json(STUDY)
    runs, sources = ns3_source(archive).grids[None].runs, _rows(archive, "sources")
    runs = runs.with_columns(routing_bytes=pl.sum_horizontal(pl.col("^(olsr|aodv)_bytes$")))
    targets = Agreement(**study["targets"])
    claims = judged(_claims(runs, sources, targets))
    write_csv(folder / CLAIMS, claims)
    with new_gallery(folder) as gallery:
        for entry in figures(archive):
            gallery.add(*entry)
    origin = "recorded earlier" if runs["recorded"].any() else "run for this study"
    notes = [f"The published values are ns-3's, {origin}. As means of a few runs, they have noise too."]
    write_page(folder, study, claims, [_table(runs)], facts_of(archive, inputs=False), notes)
