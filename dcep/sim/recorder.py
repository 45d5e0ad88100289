"""Turns what the models emit into rows of the archive's tables, a bounded number at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cache
from itertools import accumulate, chain
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from dcep.archive.runfile import Write
from dcep.archive.schema import MESSAGES, RUN_TABLES
from dcep.archive.windows import LISTS, WindowWriter
from dcep.cep.events import Event
from dcep.cep.operators import Tree
from dcep.cep.reference import Reference
from dcep.core.readings import ATTRIBUTE, Reading, Row
from dcep.core.records import COPY, LINKS, NO_QUERY, QUERY, Kind
from dcep.core.units import NEVER, SECOND
from dcep.net.backhaul.layer import BackhaulNetwork
from dcep.net.network import NOBODY, Network, Outcome, Records, Release, Topology
from dcep.scenario.roles import Roles
from dcep.sim.shared import Shared

CHUNK_ROWS = 16_384
MAX_SHARED_ROWS = 200_000
# Those that grow with the messages. At log.level=metrics, `traffic` stands for them all.
_OF_MESSAGES = MESSAGES, "contents", "bundles", "waits", "carried", "receptions", "hop_links"
_KEPT = "hosts", "spreads"  # small tables that the run itself reads in the end


@cache
def _names(members: type[Enum]) -> pl.Series:
    return pl.Series([member.name.lower() for member in members])


def nullable(values: Records, none: int) -> pl.Series:
    series, nulls = pl.Series(np.ascontiguousarray(values)), np.flatnonzero(values == none)
    return series.scatter(nulls, None) if len(nulls) else series


class Recorder:
    """A run's log. With `totals`, it counts messages in place of a row for each."""

    def __init__(self, write: Write, totals: bool = False) -> None:
        self._write = write
        self._left_out = _OF_MESSAGES if totals else ()
        self._cells: defaultdict[str, list[Any]] = defaultdict(list)  # by table, row after row
        self._most_cells = 6 * CHUNK_ROWS
        self._kept: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _KEPT}
        self._windows = WindowWriter()
        self._messages, self._bytes = Counter[int](), Counter[int]()  # by what `_count` tells apart

    def hops(self, hops: Records, receptions: Records) -> None:
        if self._left_out:
            self._count(hops)
            return
        tags = np.ascontiguousarray(hops["tag"])
        self.array(
            "messages",
            hops,
            kind=_names(Kind).gather(tags % QUERY),
            resend=tags // COPY,
            query_id=nullable(np.where(tags > Kind.SUMMARY, tags % COPY // QUERY, NO_QUERY), NO_QUERY),
            destination=nullable(hops["destination"], NOBODY),
            receiver=nullable(hops["receiver"], NOBODY),
            outcome=_names(Outcome).gather(hops["outcome"]),
        )
        self.array("receptions", receptions)
        if "link" in (hops.dtype.names or ()):
            sent = hops[(hops["link"] != NOBODY) & (hops["outcome"] != Outcome.NO_ROUTE)]
            self.array("hop_links", sent, link=pl.Series(LINKS).gather(sent["link"]))

    def _count(self, hops: Records) -> None:
        """By query and kind, whether it was resent, and whether it is a first hop: as `traffic_of` does."""
        tags = np.ascontiguousarray(hops["tag"])
        sent = (hops["attempts"] > 0) & (tags % QUERY != Kind.BEACON)
        keys = (4 * (tags % COPY) + 2 * (tags >= COPY) + (hops["hop"] == 0))[sent]
        different, counts = np.unique(keys, return_counts=True)
        sizes = np.bincount(np.searchsorted(different, keys), hops["bytes"][sent]).astype(np.int64)
        self._messages.update(dict(zip(different.tolist(), counts.tolist(), strict=True)))
        self._bytes.update(dict(zip(different.tolist(), sizes.tolist(), strict=True)))

    def _record_traffic(self) -> None:
        rows = []
        for key, messages in self._messages.items():
            query, kind = divmod(key // 4, QUERY)
            query = NOBODY if query == NO_QUERY or kind == Kind.SUMMARY else query
            rows.append(
                (query, Kind(kind).name.lower(), bool(key & 2), bool(key & 1), messages, self._bytes[key])
            )
        for query, *others in sorted(rows):
            self.row("traffic", None if query == NOBODY else query, *others)

    def stays(self, stays: Records) -> None:
        for start in range(0, len(stays), CHUNK_ROWS) if not self._left_out else ():
            chunk = stays[start : start + CHUNK_ROWS]
            self.array("carried", chunk, cause=_names(Release).gather(chunk["cause"]))

    def network_totals(self, network: Network) -> None:
        for table, totals in ("beacons", network.beacon_totals()), ("air", network.air_totals()):
            self.array(table, totals, node=np.arange(len(totals)))

    def row(self, table: str, *values: Any) -> None:
        cells = self._cells[table]
        cells += values
        if len(cells) >= self._most_cells:
            self._flush(table)

    def rows(self, table: str) -> list[tuple[Any, ...]]:
        """All so far, of a table that is kept."""
        self._flush(table)
        return self._kept[table]

    def array(self, table: str, rows: Records, **columns: Any) -> None:
        self.columns(table, **{name: rows[name] for name in rows.dtype.names or ()} | columns)

    def columns(self, table: str, **columns: Sequence[Any] | Records | pl.Series) -> None:
        if len(next(iter(columns.values()))):
            self._write(table, _frame(table, (columns[name] for name in RUN_TABLES[table])))

    def once(self, shared: Shared, name: str, record: Callable[["Recorder"], None]) -> None:
        """For rows that are the same in all runs that share. Unless they are many, those take the first's."""
        chunks, rows = [], 0

        def write(table: str, chunk: pl.DataFrame) -> None:
            nonlocal rows
            self._flush(table)  # its earlier rows
            self._write(table, chunk)
            if (rows := rows + chunk.height) <= MAX_SHARED_ROWS:
                chunks.append((table, chunk))

        if ("rows", name) in shared:
            for each in shared["rows", name]:
                write(*each)
            return
        record(own := Recorder(write))
        own.flush()
        if rows <= MAX_SHARED_ROWS:
            shared["rows", name] = chunks

    def close(self) -> None:
        self._record_traffic()
        self.flush()

    def flush(self) -> None:
        for table in LISTS:
            self._flush(table)
        for row in self._windows.rows():
            self.row(*row)
        for table in list(self._cells):
            self._flush(table)

    def _flush(self, table: str) -> None:
        cells, names = self._cells.pop(table, []), RUN_TABLES[table]
        assert not len(cells) % len(names), f"a row of {table} has the wrong length"
        if cells and table not in self._left_out:
            columns = {name: cells[place :: len(names)] for place, name in enumerate(names)}
            if table in self._kept:
                self._kept[table] += zip(*columns.values(), strict=True)
            if table in LISTS:
                self._windows.take(table, columns)
            self.columns(table, **columns)


def _frame(table: str, columns: Iterable[Any]) -> pl.DataFrame:
    schema = RUN_TABLES[table].items()
    return pl.DataFrame([_series(n, column, t) for (n, t), column in zip(schema, columns, strict=True)])


def _series(name: str, values: Any, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.List):
        return _lists(name, values)
    return pl.Series(name, np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values, dtype)


def _lists(name: str, lists: Sequence[Any]) -> pl.Series:
    """Polars would build a Series for each list and take twenty times as long; `pa.array` imports pandas."""
    if None in lists:
        known = pl.Series([each is not None for each in lists])
        return pl.select(pl.when(known).then(_lists(name, [each or () for each in lists]))).to_series()
    ends, items = accumulate(map(len, lists), initial=0), chain.from_iterable(lists)
    arrays = (pl.Series(np.fromiter(each, np.int64)).to_arrow() for each in (ends, items))
    return pl.Series(name, pa.LargeListArray.from_arrays(*arrays))


class Notifications:
    """Records those of one query or range, each with the expected event that it reports."""

    def __init__(
        self,
        recorder: Recorder,
        query: int,
        reference: Reference,
        first_id: int = 0,
        range_id: int | None = None,
    ) -> None:
        self._recorder, self._query, self._reference = recorder, query, reference
        self._first_id, self._range_id = first_id, range_id
        self._reported: Counter[int] = Counter()

    def note(self, time_ns: int, event: Event) -> bool:
        """Whether it is the first of an expected event."""
        readings, expected, first = event.readings(), None, False
        if indices := self._reference.identify(event, readings):
            self._reported[indices[0]] += 1  # several may have the same readings, and each takes one first
            count = self._reported[indices[0]]
            expected, first = self._first_id + indices[min(count, len(indices)) - 1], count <= len(indices)
        parts = time_ns - event.end_ns - sum(event.spent), *event.spent
        own = parts if self._range_id is None else [None] * len(parts)  # a result may be older than its range
        self._recorder.row(
            "notifications", time_ns, self._query, event.id, expected, readings, *own, self._range_id
        )
        return first


def record_topology(recorder: Recorder, topology: Topology, sinks: Sequence[int]) -> None:
    movement, links = topology.movement, topology.links
    nodes = np.arange(movement.nodes)
    recorder.columns("nodes", node=nodes, label=movement.labels, sink=np.isin(nodes, sinks))
    time_s, x_m, y_m = movement.corners.T
    recorder.columns(
        "trajectories",
        node=np.repeat(nodes, np.diff(movement.offsets)),
        time_ns=np.minimum(time_s * SECOND, NEVER).round().astype(np.int64),
        x_m=pl.Series(np.ascontiguousarray(x_m), nan_to_null=True),
        y_m=pl.Series(np.ascontiguousarray(y_m), nan_to_null=True),
    )
    recorder.columns("links", a=links.a, b=links.b, up_ns=links.up_ns, down_ns=nullable(links.down_ns, NEVER))


def record_classes(recorder: Recorder, roles: Roles) -> None:
    for node, name in sorted((node, name) for name, nodes in roles.classes.items() for node in nodes):
        recorder.row("classes", node, name, *(roles.has(node, link) for link in LINKS))


def record_backhaul(recorder: Recorder, network: BackhaulNetwork) -> None:
    layout = network.routing.layout
    for link, links in ("wired", layout.wires), ("cellular", layout.coverage):
        for a, b, up_ns, down_ns in links.rows():
            recorder.row("backhaul_links", a, b, link, up_ns, None if down_ns == NEVER else down_ns)
    for *visit, end_ns in network.roaming.log:
        recorder.row("attachments", *visit, None if end_ns == NEVER else end_ns)
    for link, (data, signals) in zip(LINKS, network.log.totals.tolist(), strict=True):
        recorder.row("link_traffic", link, *data, *signals)


def record_readings(
    recorder: Recorder, readings: Sequence[Reading], node_of: Callable[[Reading], int]
) -> None:
    """`node_of` gives the node of one that names no producer."""
    for start in range(0, len(readings), CHUNK_ROWS):
        chunk = readings[start : start + CHUNK_ROWS]
        ids, times_ns, streams, sequences, attributes, _ = zip(*chunk, strict=True)
        values = (each.get(ATTRIBUTE) for each in attributes)
        recorder.columns(
            "readings",
            reading_id=ids,
            time_ns=times_ns,
            node=[node_of(each) if each.producer is None else each.producer for each in chunk],
            stream=streams,
            sequence=sequences,
            value=[value if isinstance(value, float) else None for value in values],
        )
        if parts := [*_attributes_of_dicts(chunk), *_attributes_of_rows(chunk)]:
            recorder.columns(
                "attributes", **pl.concat(parts).sort("reading_id", maintain_order=True).to_dict()
            )


def _attributes_of_dicts(readings: Sequence[Reading]) -> Iterator[pl.DataFrame]:
    rows = [
        (reading.id, name, *((value, None) if isinstance(value, float) else (None, str(value))))
        for reading in readings
        if type(reading.attributes) is not Row
        for name, value in reading.attributes.items()
        if name != ATTRIBUTE or not isinstance(value, float)
    ]
    if rows:
        yield _frame("attributes", zip(*rows, strict=True))


def _attributes_of_rows(readings: Sequence[Reading]) -> Iterator[pl.DataFrame]:
    """The same a column at a time, as there are millions. A run's rows are of one table."""
    rows = {each.id: each.attributes for each in readings if type(each.attributes) is Row}
    if not rows:
        return
    ids, at = np.array(list(rows)), np.array([row.at for row in rows.values()])
    for name, column in next(iter(rows.values())).columns.items():
        values, texts = column[at], pl.repeat(None, len(at), dtype=pl.String, eager=True)
        if values.dtype == object:
            texts = pl.Series(
                [None if isinstance(each, float) else str(each) for each in values], dtype=pl.String
            )
            values = np.where(texts.is_null().to_numpy(), values, np.nan).astype(float)
        numbers = pl.Series(values, nan_to_null=True)
        kept = texts.is_not_null() | (numbers.is_not_null() & (name != ATTRIBUTE))
        yield _frame("attributes", [ids, pl.repeat(name, len(at), eager=True), numbers, texts]).filter(kept)


def record_operators(recorder: Recorder, query: int, tree: Tree) -> None:
    for operator in tree:
        recorder.row(
            "operators", query, operator.id, operator.parent, operator.kind, operator.stream, str(operator)
        )


def record_expected(
    recorder: Recorder, query: int, reference: Reference, first_id: int = 0, range_id: int | None = None
) -> None:
    for id, (event, readings) in enumerate(zip(reference.events, reference.readings, strict=True)):
        span = event.start_ns, event.end_ns
        recorder.row("expected", query, first_id + id, *span, readings, reference.stand_ins(id), range_id)
