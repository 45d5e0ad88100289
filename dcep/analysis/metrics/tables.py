"""The tables `metrics` and `query_metrics`, and the metrics of traffic and of the nodes."""

from functools import cache

import polars as pl

from dcep.analysis.applications import (
    APPLICATION,
    CONTINUOUS,
    OWN,
    PROXIMITY,
    RANGES,
    Applications,
    Tables,
)
from dcep.analysis.measures import (
    COUNTS,
    ENERGY_PARTS,
    KINDS,
    OF_BACKHAUL,
    OF_OWN,
    OF_PROXIMITIES,
    OF_RANGES,
    OF_SOLVER,
    RESENT_KINDS,
    SHARED,
    TRAFFIC,
)
from dcep.analysis.metrics import load, proximity, queries, ranges
from dcep.analysis.metrics.held import HeldTables, Sums, are_empty, of_rows_in
from dcep.analysis.metrics.queries import quotient
from dcep.archive.schema import OWN_TABLES, traffic_of
from dcep.core.records import LINKS
from dcep.core.units import SECOND

_RUN, _QUERY = ["run_id"], ["run_id", "query_id"]
_JOULE = 10**9  # nanojoules
_OWN = {
    CONTINUOUS: ("placement_s", "placed_in_time"),
    RANGES: OF_RANGES,
    PROXIMITY: OF_PROXIMITIES,
    OWN: OF_OWN,
}
_BESIDE_OWN = [
    f"{kind}_{unit}" for kind in ("overhead", "application", "summary") for unit in ("messages", "bytes")
]
_OF_EVENT_HOPS = (
    *("overhead_messages", "overhead_bytes", "retransmissions", "cost_per_event", "relays_per_consumer"),
    *("event_messages", "event_bytes", "resent_event_messages"),
)


def summary_tables(tables: Tables) -> dict[str, pl.DataFrame]:
    """Those that follow from the log, by name.

    Where a run has several applications, its traffic and its readings are those of all. Each one's own
    columns are from its rows alone, and all other columns are its first application's.
    """
    measured = _Measured(tables)
    metrics = measured.by_run()
    if not isinstance(tables, HeldTables):
        return {"metrics": _as_first_applications(metrics, tables), "query_metrics": measured.by_query()}
    has_one = tables.rows("queries") <= 1 and are_empty(tables, "proximities", "applications")
    return {"metrics": metrics if has_one else _as_first_applications(metrics, tables)}


def query_metrics(tables: Tables) -> pl.DataFrame:
    return _Measured(tables).by_query()


def delivered(tables: Tables, application: str | None = None, query_id: int | None = None) -> pl.LazyFrame:
    """A row per expected event that arrived, with its `delay_ns`. Proximity events have no ids here.

    They are those of one query, or of one application: by default each run's first, as for its metrics.
    """
    applications = Applications(tables)
    own = applications.members.unique(_RUN, keep="first")
    if application or query_id is not None:
        own = applications.members.filter(application=application) if application else applications.members
    asked = applications.queries.join(own, on=[*_RUN, APPLICATION], how="semi")
    notified = queries.event_delays(tables).select(*_QUERY, "expected_id", "delay_ns")
    notified = notified.join(asked.lazy(), on=_QUERY, how="semi")
    if query_id is not None:
        return notified.filter(query_id=query_id)
    handled = tables("deliveries").filter(verdict="true").select(*_RUN, "delay_ns")
    handled = handled.join(own.filter(application=PROXIMITY).lazy(), on=_RUN, how="semi")
    return pl.concat([notified, handled], how="diagonal")


def _as_first_applications(metrics: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    applications = Applications(tables)
    firsts = applications.mixed.unique(_RUN, keep="first")
    for name in applications.mixed[APPLICATION].unique(maintain_order=True):
        own = _of_application(applications, name, only_mixed=True)
        first = own.join(firsts.filter(application=name), on=_RUN, how="semi")
        for columns in first.drop(*TRAFFIC, *SHARED, "readings"), own.select(*_RUN, *_OWN[name]):
            metrics = metrics.update(columns, on=_RUN, include_nulls=True)
    return metrics


def application_metrics(tables: Tables, application: str) -> pl.DataFrame:
    """The columns of `metrics` for each run that has this application, from its rows alone."""
    return _of_application(Applications(tables), application)


def _of_application(applications: Applications, name: str, only_mixed: bool = False) -> pl.DataFrame:
    metrics = _Measured(applications.rows_of(name, only_mixed)).by_run()
    foreign = [*SHARED, *(column for other, own in _OWN.items() if other != name for column in own)]
    metrics = metrics.with_columns(pl.when(False).then(pl.col(foreign)))
    if name in (CONTINUOUS, OWN):
        return metrics
    known = ~pl.col("run_id").is_in(applications.inseparable().implode())
    return metrics.with_columns(pl.when(known).then(pl.col(_OF_EVENT_HOPS)))


class _Measured:
    """Of rows that are taken for one application's."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        # A run logs either its hops or their totals. Each large table is read once, and leaves little.
        large = (
            pl.concat([traffic_of(tables("messages"), "run_id"), tables("traffic")], how="diagonal"),
            tables("discards").group_by(*_QUERY, "cause").len(),
            queries.event_delays(tables),
        )
        held = isinstance(tables, HeldTables)
        small = (frame.collect(engine="in-memory" if held else "streaming").lazy() for frame in large)
        self._traffic, self._discards, self._delays = small
        self._operators = queries.operators(tables)
        self._asked = tables("queries").select(*_QUERY, "selectivity_asked", inputs="readings")
        self._runs = tables("runs").select(_RUN).collect()

    def _sums_by(self, keys: list[str]) -> list[Sums]:
        of_queries = queries.sums(self._tables, keys, self._discards, self._delays, self._operators)
        return [*of_queries, *ranges.sums(self._tables, keys), self._traffic.group_by(keys).agg(_overhead())]

    def by_query(self) -> pl.DataFrame:
        spanned = self._asked.join(queries.spans(self._tables), _RUN, "left", maintain_order="left")
        asked = spanned.with_columns(readings="inputs").collect()
        sums = _sums(self._runs.join(asked, _RUN, maintain_order="left_right"), _QUERY, self._sums_by(_QUERY))
        return queries.finished(sums, _QUERY).hstack(ranges.finished(sums))

    def by_run(self) -> pl.DataFrame:
        tables = self._tables
        of_runs = [
            tables("readings").group_by(_RUN).len("readings"),
            tables("beacons").group_by(_RUN).agg(pl.col("messages", "bytes").sum().name.prefix("beacon_")),
            load.sums(tables),
            self._asked.group_by(_RUN).agg(
                pl.col("inputs").sum(), pl.col("selectivity_asked").filter(query_id=0).first()
            ),
            queries.placement(tables),
            *_resources(tables),
            tables("phases").select(*_RUN, "horizon_ns"),
            queries.spans(tables),
            tables("links")
            .group_by(_RUN)
            .agg(changes=(pl.col("up_ns") > 0).sum() + pl.col("down_ns").count()),
            *proximity.sums(tables, self._traffic),
            *_records(tables),
            *_backhaul(tables),
            *_solutions(tables),
        ]
        per_run = proximity.standing_in(_sums(self._runs, _RUN, [*of_runs, *self._sums_by(_RUN)]))
        metrics = queries.finished(per_run, _RUN).hstack(
            [
                *ranges.finished(per_run),
                quotient("placement_s", per_run["placement_ns"], scale=SECOND),
                per_run["placed_in_time"],
                quotient("energy_j", per_run["energy_nj"], scale=_JOULE),
                *(quotient(f"energy_{part}_j", per_run[f"{part}_nj"], scale=_JOULE) for part in ENERGY_PARTS),
                quotient("network_lifetime_s", per_run["lifetime_ns"], scale=SECOND),
                quotient("link_change_interval_s", per_run["horizon_ns"], per_run["changes"], SECOND),
                *proximity.finished(per_run),
                per_run["records"],
                *per_run.select(*OF_BACKHAUL, *OF_SOLVER),
                *load.finished(per_run),
            ]
        )
        own_alone = (
            per_run["records"].is_not_null() & per_run["inputs"].is_null() & per_run["proximities"].is_null()
        )
        if own_alone.any():  # then even a count of 0 would say something untrue
            foreign = pl.exclude(*_RUN, *_BESIDE_OWN, *OF_OWN, *SHARED)
            metrics = metrics.with_columns(pl.when(~own_alone).then(foreign))
        return metrics


def _sums(rows: pl.DataFrame, keys: list[str], parts: list[Sums]) -> pl.DataFrame:
    nulls = [column for part in parts if isinstance(part, pl.DataFrame) for column in part.get_columns()]
    joined = rows.hstack(
        [each.new_from_index(0, rows.height) for each in nulls if each.name not in keys]
    ).lazy()
    for part in (part for part in parts if isinstance(part, pl.LazyFrame)):
        joined = joined.join(part, on=keys, how="left", maintain_order="left")
    counts = pl.selectors.by_name(COUNTS, require_all=False).exclude("air_bytes")  # a log may lack it
    joined = joined.with_columns(counts.fill_null(0).cast(pl.Int64))
    if rows["run_id"].n_unique() > 1:
        return joined.collect(engine="streaming")
    # What is left of a single run fits in memory. To stream or to optimise it takes longer than to do it.
    return joined.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none(projection_pushdown=True))


@cache
def _overhead() -> tuple[pl.Expr, ...]:
    hops, resent = pl.col("messages"), pl.col("resent")
    return (
        pl.col("messages", "bytes").sum().name.prefix("overhead_"),
        hops.filter(resent & pl.col("first_hop")).sum().alias("retransmissions"),
        *(pl.col("messages", "bytes").filter(kind=kind).sum().name.prefix(f"{kind}_") for kind in KINDS),
        *(hops.filter(resent, kind=kind).sum().alias(f"resent_{kind}_messages") for kind in RESENT_KINDS),
    )


@of_rows_in("applications")
def _records(tables: Tables) -> list[Sums]:
    """It has rows only for runs with an own application, which has one row of `applications`."""
    rows = pl.concat(tables(name).select(_RUN) for name in OWN_TABLES)
    return [rows.group_by(_RUN).agg(records=pl.len().cast(pl.Int64) - 1)]


@of_rows_in("link_traffic")
def _backhaul(tables: Tables) -> list[Sums]:
    """A handover is an attachment to another unit than the node's last, however long ago that was."""
    sent = [pl.col("bytes").filter(link=link).sum().alias(f"{link}_bytes") for link in LINKS]
    moves = (
        tables("attachments").group_by(*_RUN, "node").agg(pl.col("unit").sort_by("time_ns").rle_id().max())
    )
    handovers = moves.group_by(_RUN).agg(handovers=pl.col("unit").cast(pl.Int64).sum())
    runs = tables("link_traffic").group_by(_RUN).agg(sent).join(handovers, on=_RUN, how="left")
    return [runs.with_columns(pl.col("handovers").fill_null(0))]


@of_rows_in("solutions")
def _solutions(tables: Tables) -> list[Sums]:
    timeouts = (pl.col("limit") == "time").sum().cast(pl.Int64)
    return [
        tables("solutions").group_by(_RUN).agg(optimality_gap=pl.col("gap").max(), solver_timeouts=timeouts)
    ]


def _resources(tables: Tables) -> list[Sums]:
    parts = pl.col(f"{part}_nj" for part in ENERGY_PARTS).cast(pl.Int128)
    energy = tables("energy").group_by(_RUN).agg(parts.sum(), energy_nj=pl.sum_horizontal(parts).sum())
    return [energy, *_faults(tables)]


@of_rows_in("faults", "activations", "reconfigurations")
def _faults(tables: Tables) -> list[Sums]:
    """And what the middleware did about them."""
    kind, setup = pl.col("kind"), pl.struct("generation", "carry")
    return [
        tables("faults")
        .group_by(_RUN)
        .agg(
            crashes=(kind == "crash").sum(),
            flat_nodes=(kind == "flat").sum(),
            lifetime_ns=pl.col("time_ns").filter(kind == "flat").min(),
        ),
        tables("activations").filter(~pl.col("active")).group_by(_RUN).len("deactivations"),
        tables("reconfigurations")
        .group_by(_QUERY)
        .agg(switches=setup.sort_by("time_ns").rle_id().max())
        .group_by(_RUN)
        .agg(pl.col("switches").sum()),
    ]
