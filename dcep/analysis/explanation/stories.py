"""An expected event's way from its sources to its sink, as steps in words."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.causes import seconds
from dcep.analysis.explanation.graphs import OperatorGraph, OperatorGraphs
from dcep.analysis.explanation.lineage import Item, Lineage, grouped
from dcep.analysis.explanation.steps import Narrator, Routes, Step, Transfer, capital, counted
from dcep.analysis.explanation.traces import MessageTrace, MessageTraces
from dcep.archive.runlog import RunLog
from dcep.core.ids import Span, bits_of

_INSTANT_NS = 500_000  # less would be shown as no time
_SPARE = ("duplicate", "doubled", "handed_over")  # another copy went on
_FATES = {
    "late": "comes too late for the buffer",
    "not_pulled": "is let go at its gate, as no request wanted it",
    "still_unasked": "still waits at its gate when the run ends",
    "still_unsent": "is still in an outbox when the run ends",
    "still_buffered": "is still in the buffer when the run ends",
    "still_partial": "still waits for the rest of its match when the run ends",
}


class Move(NamedTuple):
    """A row of `migrations`."""

    time_ns: int
    end_ns: int
    query_id: int
    operator_id: int
    replica: int
    origin: int
    destination: int


def narrowed(log: RunLog, readings: Collection[int], publications: Collection[int]) -> RunLog:
    """With only the rows that their stories need, so that a large run costs no more than these."""
    events, known = log.table("events"), pl.Series("id", list(readings), pl.Int64).unique()
    inputs = events.select("event_id", "inputs").drop_nulls().explode("inputs")
    windows = _windows_among(log, known)
    while True:  # up the operator trees
        had = pl.col("inputs").is_in(known.implode())
        made = inputs.group_by("event_id").agg(whole=had.all(), part=had.any()).vstack(windows)
        more = pl.concat([known, made.filter("whole")["event_id"].alias("id")]).unique()
        if len(more) == len(known):
            break
        known = more
    about = pl.col("event_id").is_in(known.implode())
    requests = log.scan("messages").filter(kind="request", hop=0).select("message_id")
    originals = pl.concat(
        rows.select("original_id")
        for rows in (
            log.scan("bundles").filter(about),
            log.scan("contents").filter(about),
            log.scan("contents").join(requests, "message_id", "semi"),
        )
    )
    payloads = pl.col("original_id").is_in(
        originals.unique().collect(engine="streaming").to_series().implode()
    )
    contents = log.scan("contents").filter(payloads).collect(engine="streaming")
    reached = log.scan("messages").filter(
        pl.col("message_id").is_in(contents["message_id"].implode()),
        receiver=pl.col("destination"),
        outcome="delivered",
    )
    arrived = reached.select("message_id").collect(engine="streaming").to_series()
    # Of copies that were resent, most went nowhere.
    contents = contents.filter(
        (pl.col("message_id") == pl.col("original_id")) | pl.col("message_id").is_in(arrived.implode())
    )
    floods = log.table("broadcasts").filter(pl.col("publication_id").is_in(list(publications)))
    sent = pl.col("message_id").is_in(pl.concat([contents["message_id"], floods["message_id"]]).implode())
    kept = {
        "readings": pl.col("reading_id").is_in(known.implode()),
        "events": pl.col("event_id").is_in(made.filter("part")["event_id"].implode()),
        "discards": about,
        "bundles": payloads,
        **dict.fromkeys(("messages", "carried", "waits", "receptions", "broadcasts"), sent),
    }

    def rows(name: str) -> pl.DataFrame:
        if name in kept:
            return log.scan(name).filter(kept[name]).collect(engine="streaming")
        return contents if name == "contents" else log.table(name)

    return RunLog(log.archive, log.row, rows)


def _windows_among(log: RunLog, readings: pl.Series) -> pl.DataFrame:
    """For each event of a long window, whether these are the `whole` of its inputs, or a `part`."""
    known, rows = bits_of(readings), []
    long = log.table("events").filter(pl.col("inputs").is_null())
    for query, id in long.select("query_id", "event_id").iter_rows():
        first, mask = log.windows.inputs(query, id).bits()
        shared = mask & known.at(first)
        rows.append((id, shared == mask, shared > 0))
    return pl.DataFrame(rows, {"event_id": pl.Int64, "whole": pl.Boolean, "part": pl.Boolean}, orient="row")


class QueryStories:
    """A message does not say which operator it is for. So it is the last that came to its host in time."""

    def __init__(self, log: RunLog, narrator: Narrator) -> None:
        self._log, self._narrator, self._name = log, narrator, narrator.name
        self._lineage = Lineage(log)
        self._traces = MessageTraces(log, narrator.topology)
        self._routes = Routes(log, narrator, self._traces.all)
        self._graph = cache(OperatorGraphs(log, self._lineage).of)
        self._making = cache(self._steps_of_making)
        self._several = log.table("queries").height > 1
        moves = log.table("migrations").drop_nulls("end_ns").select(Move._fields).iter_rows()
        self._moves = grouped(map(Move._make, moves), attrgetter("query_id", "operator_id", "replica"))
        self._feeds = set(log.table("feeds").select("node", "time_ns").iter_rows())
        spreads = log.table("spreads").filter(pl.col("attribute").is_null())
        self._on_producers = set(spreads.select("query_id", "operator_id", "generation").iter_rows())

    def delivered(self, query: int, range_id: int | None, event_id: int, time_ns: int) -> list[Step]:
        sink, parts = self._graph(query, range_id).sink, [self._lineage.items[event_id]]
        for part in parts:
            parts += (each for each in self._lineage.inputs(part) if each.inputs)
        steps = [step for part in reversed(parts) for step in self._making(part.id)]
        if not parts[0].inputs:
            steps = list(self._taken(parts))
        steps += self._leg(parts[0], sink, time_ns, None)
        text = f"The application on {self._name(sink)} is notified of {self._what(parts[0])}."
        return [*steps, Step(time_ns, time_ns, "delivered", (sink,), text)]

    def missed(self, query: int, range_id: int | None, readings: Iterable[int]) -> list[Step]:
        """What was made of its readings, and what became of each part that went into nothing."""
        graph, lineage = self._graph(query, range_id), self._lineage
        parts = {id: lineage.items[id] for id in sorted(readings)}
        keys = {key for own in graph.keys.values() for key in own}
        while made := [
            each
            for each in lineage.made_of(set(parts))
            if each.id not in parts and (each.query_id, each.operator_id) in keys
            if graph.generation in (None, each.generation)
        ]:
            parts |= {each.id: each for each in made}
        # While a long window fills, all before it lie in it. The last of them is told.
        windows = [part for part in parts.values() if isinstance(part.inputs, Span)]
        for own in grouped(windows, attrgetter("query_id", "operator_id", "replica")).values():
            for earlier in own[:-1]:
                del parts[earlier.id]
        for part in list(parts.values()) if windows else ():
            if not isinstance(part.inputs, Span) and not parts.keys() >= set(part.inputs):
                del parts[part.id]
        steps = [step for part in parts.values() for step in self._making(part.id)]
        used = {id for part in parts.values() for id in part.inputs}
        left = [part for part in parts.values() if part.id not in used]
        steps += self._taken([part for part in left if not part.inputs])
        return steps + list(self._fates(left, graph, keys))

    def _what(self, item: Item) -> str:
        return str(item) if item.inputs else f"{item} of {self._lineage.streams[item.id]}"

    def _all_of(self, items: Sequence[Item]) -> str:
        if len(items) == 1:
            return self._what(items[0])
        if len(items) == 2:
            return " and ".join(map(self._what, items))
        streams = {self._lineage.streams.get(item.id, "") for item in items}
        if "" in streams:
            return counted(len(items), "event")
        return f"{counted(len(items), 'reading')} of {', '.join(sorted(streams))}"

    def _operator(self, event: Item) -> str:
        name = f"operator {event.operator_id}" + f" of query {event.query_id}" * self._several
        is_copy = (event.query_id, event.operator_id, event.generation) in self._on_producers
        return f"the producer's own copy of {name}" if is_copy else name

    def _taken(self, readings: Sequence[Item]) -> Iterator[Step]:
        for node, own in grouped(readings, attrgetter("node")).items():
            times_ns = [each.time_ns for each in own]
            text = f"{capital(self._name(node))} takes {self._all_of(own)}."
            yield Step(min(times_ns), max(times_ns), "made", (node,), text)

    def _steps_of_making(self, id: int) -> list[Step]:
        """How its inputs came to its operator, and it was made."""
        event = self._lineage.items[id]
        if not (inputs := self._lineage.inputs(event)):
            return []
        steps = list(self._taken([each for each in inputs if not each.inputs]))
        operator, came_ns = self._operator(event), []
        for each in inputs:
            steps += (leg := self._leg(each, event.node, event.started_ns, event))
            if leg or each.inputs:
                came_ns.append(_came_ns(each, leg))
        if event.time_ns - (since_ns := min(came_ns, default=event.arrived_ns)) >= _INSTANT_NS:
            text = f"{capital(operator)} on {self._name(event.node)} holds its inputs{_times_inside(event)}."
            steps.append(Step(since_ns, event.time_ns, "wait", (event.node,), text))
        text = f"{capital(operator)} on {self._name(event.node)} makes {event} from {self._all_of(inputs)}."
        return [*steps, Step(event.time_ns, event.time_ns, "made", (event.node,), text)]

    def _leg(self, item: Item, node: int, by_ns: int, taker: Item | None) -> list[Step]:
        steps = self._way(item, node, by_ns, taker, ())
        text = f"The log does not show how {self._what(item)} came to {self._name(node)}."
        return [Step(item.time_ns, by_ns, "wait", (item.node,), text)] if steps is None else steps

    def _way(
        self, item: Item, node: int, by_ns: int, taker: Item | None, later: tuple[MessageTrace | Move, ...]
    ) -> list[Step] | None:
        """From its end: it came in a message, or with the operator of `taker`. None if it cannot have."""
        moves = self._moves.get((taker.query_id, taker.operator_id, taker.replica), []) if taker else []
        moves = [each for each in moves if each.destination == node and item.time_ns <= each.end_ns <= by_ns]
        if node == item.node and not moves:
            return [] if item.time_ns <= by_ns else None
        traces = [
            each for each in self._traces.of(item.id) if each.destination == node and each.until_ns <= by_ns
        ]
        traces = [each for each in traces if taker and each.query_id == taker.query_id] or traces
        options: list[tuple[int, MessageTrace | Move]] = [(each.until_ns, each) for each in traces]
        options += [(each.time_ns, each) for each in sorted(moves)[-1:]]
        for _, last in sorted(options, key=lambda option: -option[0]):
            if last in later:
                continue
            left_ns = last.sent_ns if isinstance(last, MessageTrace) else last.end_ns
            if (before := self._way(item, last.origin, left_ns, taker, (*later, last))) is None:
                continue
            since_ns = _came_ns(item, before)
            if isinstance(last, MessageTrace):
                return before + self._sending(item, last, since_ns)
            if node != item.node or item.time_ns <= last.time_ns or before:
                return [*before, *self._moving(last, taker or item, since_ns)]
        return [] if node == item.node and item.time_ns <= by_ns else None

    def _moving(self, move: Move, event: Item, since_ns: int) -> Iterator[Step]:
        operator, origin = capital(self._operator(event)), self._name(move.origin)
        if move.time_ns - since_ns >= _INSTANT_NS:
            yield Step(
                since_ns, move.time_ns, "wait", (move.origin,), f"{operator} on {origin} holds its input."
            )
        text = f"{operator} migrates from {origin} to {self._name(move.destination)}, with its inputs."
        yield Step(move.time_ns, move.end_ns, "moved", (move.origin, move.destination), text)

    @cached_property
    def _requests(self) -> dict[tuple[int | None, int | None], MessageTrace]:
        """By where and when they arrived."""
        return {
            (each.destination, each.arrived_ns): each for each in self._traces.all if each.kind == "request"
        }

    def _sending(self, item: Item, trace: MessageTrace, since_ns: int) -> list[Step]:
        """A gate opens at the instant when the request comes."""
        what, steps, asked = self._what(item), [], trace
        while (
            request := self._requests.get((asked.origin, asked.sent_ns))
        ) and request.sent_ns < asked.sent_ns:
            steps += self._routes.of(asked := request, "the request")  # a directory passes it on
        if trace.sent_ns - since_ns >= _INSTANT_NS:
            if steps:
                why = "at a gate, until it is asked for"
            elif (trace.origin, trace.sent_ns) in self._feeds:
                why = "until a subscription comes"
            else:
                why = "in an outbox, or at a gate" if self._traces.holds_back else "before it sends it"
            steps.append(self._narrator.rest(since_ns, trace.sent_ns, trace.origin, what, False, why))
        return steps + self._routes.of(trace, what)

    def _fates(self, items: list[Item], graph: OperatorGraph, keys: set[tuple[int, int]]) -> Iterator[Step]:
        """Those that meet one fate in one place are told together."""
        lineage, queries = self._lineage, (None, *graph.queries)
        fates: dict[tuple[int, str], list[tuple[int, Item]]] = {}
        for item in items:
            since_ns = {item.node: item.time_ns}
            for trace in self._traces.of(item.id):
                if trace.query_id in queries:
                    yield from self._sending(item, trace, since_ns.get(trace.origin, trace.sent_ns))
                    if trace.destination is not None and trace.arrived_ns is not None:
                        since_ns[trace.destination] = trace.arrived_ns
            for time_ns, node, query, operator, _, cause in lineage.discards.of(item.id):
                if query in queries and cause not in _SPARE:
                    fate = _FATES.get(cause, f"is discarded as {cause}")
                    fate += f" (operator {operator})" * (operator is not None)
                    fates.setdefault((node, fate), []).append((time_ns, item))
            uses = (each for each in lineage.uses.of(item.id) if (each.query_id, each.operator_id) in keys)
            for use in {each.node: each for each in uses}.values():
                fate = f"goes into {use} of {self._operator(use)}, another match"
                fates.setdefault((use.node, fate), []).append((use.time_ns, item))
        for (node, fate), own in fates.items():
            times_ns, met = [time_ns for time_ns, _ in own], list({item.id: item for _, item in own}.values())
            what = "each of " * (len(met) > 1) + self._all_of(met)
            yield Step(
                min(times_ns), max(times_ns), "dropped", (node,), f"On {self._name(node)}, {what} {fate}."
            )


def _came_ns(item: Item, way: list[Step]) -> int:
    """To the end of that way."""
    return max([item.time_ns, *(step.end_ns for step in way if step.kind in ("sent", "moved"))])


def _times_inside(event: Item) -> str:
    parts = {
        "in the buffer": event.released_ns - event.arrived_ns,
        "in the queue": event.started_ns - event.released_ns,
        "in the processor": event.time_ns - event.started_ns,
    }
    spent = [f"{seconds(part_ns)} {where}" for where, part_ns in parts.items() if part_ns >= _INSTANT_NS]
    return f"; the last spends {' and '.join(spent)}" if spent else " until the last one comes"


class ProximityStories:
    def __init__(self, log: RunLog, narrator: Narrator) -> None:
        self._narrator = narrator
        raised = log.table("publications").select("publication_id", "time_ns", "producer")
        self._raised = raised.rows_by_key("publication_id", unique=True)
        sent = log.table("messages").join(log.table("broadcasts"), "message_id")
        heard = log.table("receptions").select("message_id", "receiver", end_ns="time_ns")
        hops = sent.drop("end_ns", "receiver").join(heard, "message_id").sort("end_ns", "message_id")
        first = hops.unique(["publication_id", "receiver"], keep="first")
        self._heard = {
            (id, row[-1]): Transfer(*row)
            for id, *row in first.select("publication_id", *Transfer._fields[:5]).iter_rows()
        }

    def story(self, publication: int, node: int, time_ns: int | None, lost_on: int | None) -> list[Step]:
        """By the broadcasts that each node heard first: to the subscriber, or to where it was lost."""
        narrator, (raised_ns, producer) = self._narrator, self._raised[publication]
        what, chain = f"event {publication}", list[Transfer]()
        at = node if (publication, node) in self._heard or lost_on is None else lost_on
        while at != producer and (hop := self._heard.get((publication, at))) and hop not in chain:
            chain.insert(0, hop)
            at = hop.sender
        text = f"{capital(narrator.name(producer))} raises {what}."
        steps = [Step(raised_ns, raised_ns, "made", (producer,), text), *narrator.travel(chain, what)]
        if time_ns is not None:
            steps.append(
                Step(
                    time_ns,
                    time_ns,
                    "delivered",
                    (node,),
                    f"The subscriber on {narrator.name(node)} gets it.",
                )
            )
        return steps
