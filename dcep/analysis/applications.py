"""Which applications each run has, and which rows of its log are whose.

Metrics and explanations are written as if a run had one application. Each of several is given its own rows.
"""

from collections.abc import Callable
from functools import partial

import polars as pl

from dcep.archive.runlog import RunLog
from dcep.archive.schema import MESSAGES, OWN_TABLES, PROXIMITY_TABLES, RUN_TABLES

Tables = Callable[[str], pl.LazyFrame]  # by name, with `run_id`

APPLICATION = "application"
FIRST = "first_application"  # among a study's runs, where `application` is a config key
CONTINUOUS, RANGES, PROXIMITY, OWN = "continuous", "ranges", "proximity", "own"
# A run's own delivery and delay are those of the first of these that it has.
TITLES = {
    CONTINUOUS: "Continuous queries",
    RANGES: "Range queries",
    PROXIMITY: "Proximity events",
    OWN: "Own application",
}

# The metrics that are null without it.
_WITNESSES = {CONTINUOUS: "placed_in_time", RANGES: "ranges", PROXIMITY: "publications", OWN: "records"}
_RUN, _QUERY = ["run_id"], ["run_id", "query_id"]
_KIND, _QUERYLESS = pl.col("kind"), pl.col("query_id").is_null()
_OF_CHANNELS = _KIND.is_in(["marker", "ack"])  # which proximity events do not have


def has_application(metrics: pl.DataFrame) -> pl.DataFrame:
    """For each row of `metrics`, a column per application. It needs no log."""
    absent = pl.repeat(False, metrics.height, eager=True)
    return pl.DataFrame(
        {name: metrics[key].is_not_null() if key in metrics else absent for name, key in _WITNESSES.items()}
    )


def is_mixed(metrics: pl.DataFrame) -> pl.Series:
    return has_application(metrics).sum_horizontal() > 1


def first_application(metrics: pl.DataFrame) -> pl.Series:
    first = pl.coalesce(pl.when(name).then(pl.lit(name)) for name in TITLES)
    return has_application(metrics).select(first.alias(FIRST)).to_series()


class Applications:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.queries = _queries(tables).collect()  # with the application of each
        others = pl.concat(
            tables(table).select(*_RUN, pl.lit(name).alias(APPLICATION))
            for name, table in ((PROXIMITY, "proximities"), (OWN, "applications"))
        )
        members = pl.concat([self.queries.drop("query_id"), others.unique().collect()]).unique()
        self.members = members.sort(pl.col(APPLICATION).cast(pl.Enum(list(TITLES))), *_RUN)
        self.mixed = self.members.filter(pl.col("run_id").is_duplicated())

    def first_queries(self) -> pl.DataFrame:
        """Those of each run's first application."""
        first = self.members.unique(_RUN, keep="first")
        return self.queries.join(first, on=[*_RUN, APPLICATION], how="semi").select(_QUERY)

    def rows_of(self, application: str, only_mixed: bool = False) -> Tables:
        """Of the runs that have it. Nodes, links, faults and energy belong to all."""
        runs = (self.mixed if only_mixed else self.members).filter(application=application)["run_id"]
        return partial(self._rows, application, pl.col("run_id").is_in(runs.implode()))

    def inseparable(self) -> pl.Series:
        """The runs whose totals of hops do not tell proximity events from readings that go to brokers."""
        totals = self._tables("traffic").filter(
            _QUERYLESS, _OF_CHANNELS, self._has(PROXIMITY), self._has(RANGES)
        )
        return totals.select(_RUN).unique().collect().to_series()

    def _has(self, application: str) -> pl.Expr:
        return pl.col("run_id").is_in(self.members.filter(application=application)["run_id"].implode())

    def _rows(self, application: str, chosen: pl.Expr, name: str) -> pl.LazyFrame:
        rows = self._tables(name).filter(chosen)
        if name in PROXIMITY_TABLES:
            return rows if application == PROXIMITY else rows.clear()
        if name in OWN_TABLES:
            return rows if application == OWN else rows.clear()
        if name in ("readings", "attributes"):
            first = _first_range_readings(self._tables, chosen & self._has(CONTINUOUS) & self._has(RANGES))
            of_ranges = (pl.col("reading_id") >= pl.col("first")).fill_null(~self._has(CONTINUOUS))
            own = {CONTINUOUS: ~of_ranges, RANGES: of_ranges}.get(application, pl.lit(False))
            return rows.join(first, on=_RUN, how="left", maintain_order="left").filter(own).drop("first")
        if name == "bundles":
            return rows if application == CONTINUOUS else rows.clear()
        if name == "contents":
            return _own_contents(rows, self._tables, partial(self._rows, application, chosen))
        if "query_id" not in RUN_TABLES.get(name, ()):
            return rows
        others = self.queries.lazy().filter(pl.col(APPLICATION) != application)
        rows = rows.join(others, on=_QUERY, how="anti", maintain_order="left")
        if name in (MESSAGES, "traffic", "waits"):
            return rows.filter(~_QUERYLESS | (self._sender(name) == application))
        return rows.clear() if application == PROXIMITY else rows

    def _sender(self, table: str) -> pl.Expr:
        """Of a message without a query: proximity events are broadcast, and readings go to a broker."""
        flooded = ~_OF_CHANNELS if table == "traffic" else pl.col("destination").is_null()
        sender = pl.when(flooded & self._has(PROXIMITY)).then(pl.lit(PROXIMITY)).otherwise(pl.lit(RANGES))
        placer = pl.when(self._has(CONTINUOUS)).then(pl.lit(CONTINUOUS)).otherwise(pl.lit(RANGES))
        known = pl.when(_KIND == "application").then(pl.lit(OWN)).when(_KIND == "placement").then(placer)
        # Producers join their directory before any query.
        joins = (_KIND == "subscription") | ((_KIND == "ack") & ~self._has(RANGES))
        known = known.when(joins & self._has(CONTINUOUS)).then(pl.lit(CONTINUOUS))
        return known.when(~_KIND.is_in(["beacon", "summary"])).then(sender)


def _queries(tables: Tables) -> pl.LazyFrame:
    """A consumer that was never there has no range. Nor has it readings, a phase to subscribe, or a usage."""
    queries = tables("queries").select(*_QUERY, "subscribed_ns", "start_ns", "readings")
    for name in "ranges", "usage":
        listed = tables(name).select(_QUERY).unique().with_columns(pl.lit(True).alias(name))
        queries = queries.join(listed, on=_QUERY, how="left", maintain_order="left")
    idle = (pl.col("subscribed_ns") == pl.col("start_ns")) & (pl.col("readings") == 0)
    of_ranges = pl.col("ranges") | (idle & pl.col("usage").is_null())
    application = pl.when(of_ranges).then(pl.lit(RANGES)).otherwise(pl.lit(CONTINUOUS))
    return queries.select(*_QUERY, application.alias(APPLICATION))


def _first_range_readings(tables: Tables, chosen: pl.Expr) -> pl.LazyFrame:
    """By run. They are numbered last, all have a position, and begin again at the earliest time."""
    located = tables("attributes").filter(chosen, name="x").select(*_RUN, "reading_id", located=True)
    readings = tables("readings").filter(chosen).join(located, on=[*_RUN, "reading_id"], how="left")
    id, time = pl.col("reading_id"), pl.col("time_ns")
    after_unlocated, restart = id.filter(pl.col("located").is_null()) + 1, id.filter(time < time.shift())
    first = pl.max_horizontal(after_unlocated.max(), restart.max(), 0)
    return readings.sort(*_RUN, id).group_by(_RUN).agg(first=first)


def _own_contents(contents: pl.LazyFrame, every: Tables, own: Tables) -> pl.LazyFrame:
    """A payload that never left its node has no hop to tell whose it is, but may have an event."""
    for column, key, tables in (
        ("message_id", "original_id", {MESSAGES: "message_id", "waits": "message_id"}),
        ("event_id", "event_id", {"readings": "reading_id", "events": "event_id"}),
    ):
        listed, mine = (
            pl.concat(rows(name).select(*_RUN, pl.col(id).alias(column)) for name, id in tables.items())
            for rows in (every, own)
        )
        on = [*_RUN, column]
        foreign = contents.join(listed.join(mine, on=on, how="anti"), on=on, how="semi")
        contents = contents.join(foreign, on=[*_RUN, key], how="anti", maintain_order="left")
    return contents


def applications_of(log: RunLog) -> Applications:
    return Applications(lambda name: log.table(name).lazy().with_columns(run_id=pl.lit(log.run_id)))
