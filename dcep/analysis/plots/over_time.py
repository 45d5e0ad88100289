"""A measure over simulated time, with the migrations, reconfigurations and faults of its runs."""

import math
from collections import defaultdict

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.applications import APPLICATION, OWN, PROXIMITY, Applications
from dcep.analysis.drawing.chart import Chart, Scale, grouped
from dcep.analysis.measures import DELIVERY, KINDS, domain_of
from dcep.analysis.names import without_unit
from dcep.analysis.plots.estimates import chart, table, with_oracles
from dcep.analysis.plots.layout import Layout
from dcep.analysis.results import Results
from dcep.analysis.summaries import ESTIMATE, INTERVALS
from dcep.archive.schema import MESSAGES
from dcep.core.settings import choices
from dcep.core.units import SECOND
from dcep.errors import InputError

MOST_BINS = 60
TIME = "time_s"

_DELAY, _THROUGHPUT = "delay_mean_s", "throughput_hz"
_MEANS = (_DELAY, DELIVERY)  # over the events of a bin; the others are sums, per second
_TRAFFIC = {f"{kind}_{unit}": (kind, unit) for kind in ("overhead", *KINDS) for unit in ("bytes", "messages")}
_MOMENTS = {"migrations": "migration", "reconfigurations": "reconfiguration", "faults": "fault"}


def over_time(layout: Layout) -> Chart:
    """A row per measure, point and bin, at whose middle it stands."""
    known = (*_MEANS, _THROUGHPUT, *_TRAFFIC)
    for name in (name for name in layout.plot.y if name not in known):
        raise InputError(f"y: the kind time cannot show {name}; {choices(name, known)}")
    results, runs = layout.source.logged("course over time"), layout.runs
    ends = dict(results.table("phases").select("run_id", "end_ns").collect().iter_rows())
    width_ns = bin_width_ns(max(ends[id] for id in runs["run_id"]))
    rows, scales = [], {}
    for name in layout.plot.y:
        found = _binned(results, runs, name, width_ns)
        for level, own in grouped(runs, layout.keys).items():
            for number in range(max(ends[id] for id in own["run_id"]) // width_ns + 1):
                seeds = defaultdict(list)
                for id, seed in zip(own["run_id"], own["seed"], strict=True):
                    if (value := found.get((id, number), None if name in _MEANS else 0)) is not None:
                        seeds[seed].append(value)
                estimate = statistics.mean(list(map(statistics.pooled, seeds.values())), domain=_domain(name))
                rows.append((name, *level, (number + 0.5) * width_ns / SECOND, *estimate))
        scale = layout.scale(name)
        scale = scales[scale.label] = scale._replace(log=bool(scale.log))
        if name in _TRAFFIC and name not in layout.plot.labels:
            what, unit = without_unit(scale.label)[0], _TRAFFIC[name][1]
            scales[scale.label] = scale._replace(label=f"{what.removesuffix(f' {unit}')} ({unit}/s)")
    data, moments = table(layout, rows, {TIME: pl.Float64, **ESTIMATE}), _moments(layout, results)
    said = f"In bins of {width_ns / SECOND:g} s. {INTERVALS}"
    said += " An event counts when it occurred." * any(name in _MEANS for name in layout.plot.y)
    said += " A run that has ended counts as 0." * any(name not in _MEANS for name in layout.plot.y)
    said += " The marks along the top are those of all seeds." * bool(moments.height)
    csv = pl.concat([data, moments], how="diagonal")
    across = Scale("Time (s)", log=False)
    return chart(
        layout, data, said, mark="band", x=[TIME], x_scale=across, scales=scales, moments=moments, csv=csv
    )


def _domain(name: str) -> statistics.Domain:
    return domain_of(name) if name in _MEANS else statistics.POSITIVE


def bin_width_ns(end_ns: int) -> int:
    """A round one."""
    least = max(end_ns / MOST_BINS, 1)
    power: int = 10 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least)


def _binned(results: Results, runs: pl.DataFrame, name: str, width_ns: int) -> dict[tuple[str, int], float]:
    """By run and bin. Integers are summed, as a sum of floats would depend on their order."""
    rows = _hops(results, runs, name) if name in _TRAFFIC else _events(results, name)
    rows = rows.drop_nulls().join(runs.lazy(), on="run_id", how="semi")
    bins = rows.group_by("run_id", pl.col("time_ns") // width_ns)
    sums = bins.agg(pl.col("value").cast(pl.Int128).sum(), pl.len()).collect(engine="streaming")
    unit = SECOND if name == _DELAY else 1
    return {
        (id, number): total / (count * unit) if name in _MEANS else total * (SECOND / width_ns)
        for id, number, total, count in sums.iter_rows()
    }


def _hops(results: Results, runs: pl.DataFrame, name: str) -> pl.LazyFrame:
    if results.table("traffic").join(runs.lazy(), on="run_id", how="semi").head(1).collect().height:
        raise InputError(f"y: log.level=metrics kept only the totals of {name}, and not their times")
    kind, unit = _TRAFFIC[name]
    tables = (
        Applications(results.table).rows_of(results.application) if results.application else results.table
    )
    wanted = pl.col("kind") != "beacon" if kind == "overhead" else pl.col("kind") == kind
    hops = tables(MESSAGES).filter(pl.col("attempts") > 0, wanted)
    return hops.select("run_id", "time_ns", value="bytes" if unit == "bytes" else 1)


def _events(results: Results, name: str) -> pl.LazyFrame:
    applications, query = Applications(results.table), ["run_id", "query_id"]
    own = applications.members.unique("run_id", keep="first")
    if results.application:
        own = applications.members.filter(application=results.application)
    if set(own[APPLICATION]) <= {OWN}:
        raise InputError(f"y: {name} is of queries or proximity events, and these runs have none")
    queries = applications.queries.join(own, on=["run_id", APPLICATION], how="semi")
    due = results.table("expected").join(queries.lazy(), on=query, how="semi")
    notified = due.join(results.delays.lazy(), on=[*query, "expected_id"], how="left")
    handled = _handled(results).join(own.filter(application=PROXIMITY).lazy(), on="run_id", how="semi")
    events = pl.concat(rows.select("run_id", "end_ns", "delay_ns") for rows in (notified, handled))
    occurred, delay = pl.col("end_ns"), pl.col("delay_ns")
    values = {_DELAY: delay, DELIVERY: delay.is_not_null(), _THROUGHPUT: pl.lit(1)}
    return events.select(
        "run_id", time_ns=occurred + delay if name == _THROUGHPUT else occurred, value=values[name]
    )


def _handled(results: Results) -> pl.LazyFrame:
    """A row for each delivery of a proximity event that was due."""
    event = ["run_id", "publication_id"]
    due = results.table("due").join(results.table("publications").select(*event, end_ns="time_ns"), on=event)
    return due.join(
        results.table("deliveries").filter(verdict="true"), on=[*event, "subscription_id"], how="left"
    )


def _moments(layout: Layout, results: Results) -> pl.DataFrame:
    tables = {name: results.table(name) for name in _MOMENTS}
    tables["reconfigurations"] = tables["reconfigurations"].filter(  # the first is no change
        pl.col("time_ns") > pl.col("time_ns").min().over("run_id", "query_id")
    )
    time_s = (pl.col("time_ns") / SECOND).alias(TIME)
    found = pl.concat(
        rows.select("run_id", time_s, moment=pl.lit(_MOMENTS[name])) for name, rows in tables.items()
    )
    keys = layout.runs.select(*dict.fromkeys(["run_id", *layout.keys, "seed"]))
    return with_oracles(
        layout, keys.join(found.collect(), on="run_id", maintain_order="left_right").drop("run_id")
    )
