"""The middleware over a network that does as a test tells it."""

import heapq
import math
from collections import defaultdict, namedtuple
from dataclasses import replace
from functools import cache
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from dcep.apps.continuous.node import ContinuousQueries
from dcep.apps.runtime.deployment import Deployment, ProcessingSettings
from dcep.apps.runtime.messages import QuerySpec
from dcep.archive.schema import RUN_TABLES
from dcep.cep.limits import Limits
from dcep.cep.operators import streams
from dcep.cep.splitting import compile_query
from dcep.core.movement import numbered
from dcep.core.records import COPY, QUERY, Kind
from dcep.core.units import NEVER, SECOND
from dcep.net.network import HOP, NOBODY, REROUTED, Airtime, LinkStateRouting, Network
from dcep.net.stack import Stack
from dcep.scenario.faults import Fault
from dcep.scenario.roles import Roles
from tests.support import config

START = 1000 * SECOND
START_NS = 60 * SECOND  # where the run is busy all the time
NODES = 15
TRANSPORTS = ["adaptive", "hop_by_hop", "fixed_timer"]


@cache
def path(node, destination):
    """In a heap, from the next hop on."""
    if node == destination:
        return ()
    if node > destination:
        return (node - 1) // 2, *path((node - 1) // 2, destination)
    return *path(node, (destination - 1) // 2), destination


class Scripted(Network, LinkStateRouting):
    """`delay(kind, copy)` gives a datagram's seconds under way, or None to lose it. Nodes form a heap.

    It is asked once for a whole path, or else `by_hop`.
    """

    log_due = False
    broadcast = audience = None

    def __init__(self, delay, by_hop=False):
        self.delay, self.by_hop, self.now, self.arrivals, self.sent = delay, by_hop, 0, [], []
        self.off, self.routing = set(), self

    def send(self, message_id, origin, destination, size, tag=0):
        kind, copy = Kind(tag % QUERY), tag // COPY
        self.sent.append((self.now, kind, copy))
        if (route := self.route(origin, destination)) is None:
            return False
        delays = [self.delay(kind, copy) for _ in range(len(route) if self.by_hop else 1)]
        if None not in delays:
            heapq.heappush(self.arrivals, (self.now + round(sum(delays) * SECOND), message_id, destination))
        return True

    def advance(self, until_ns):
        while self.arrivals and self.arrivals[0][0] <= until_ns:
            self.now, id, destination = heapq.heappop(self.arrivals)
            if destination not in self.off:
                return self.now, id
        self.now = until_ns
        return until_ns, NOBODY

    def route(self, node, destination):
        """It skips the relays that are off."""
        return [hop for hop in path(node, destination) if hop == destination or hop not in self.off]

    def path(self, node, destination):
        return self.route(node, destination)

    def next_hop(self, node, destination):
        route = self.route(node, destination)
        return route[0] if route else NOBODY

    def watch_routes(self, node):
        """Subclasses change routes without a word, so they tell of a change at every half second."""
        news = (2 * self.now // SECOND + 1) * SECOND // 2, REROUTED + node, None
        if type(self) is not Scripted and news not in self.arrivals:
            heapq.heappush(self.arrivals, news)

    def neighbours(self, node):
        return [(node - 1) // 2] * (node > 0) + [
            child for child in (2 * node + 1, 2 * node + 2) if child < NODES
        ]

    def switch(self, node, on):
        (self.off.discard if on else self.off.add)(node)
        for other in range(NODES):
            heapq.heappush(self.arrivals, (self.now, REROUTED + other, None))

    def airtime(self, node):
        return Airtime(0, 0)

    def take_hops(self):
        return np.empty(0, HOP)

    def finish(self):
        pass


class Cut(Scripted):
    """`cuts` are a node and two times, between which it has no link to its parent in the heap."""

    def __init__(self, delay, cuts):
        super().__init__(delay, by_hop=True)
        self.cuts = cuts

    def route(self, node, destination):
        cut = {child for child, start, end in self.cuts if start <= (self.now - START_NS) / SECOND < end}
        broken = cut and any(max(link) in cut for link in pairwise((node, *path(node, destination))))
        return None if broken or destination in self.off else super().route(node, destination)

    def watch_routes(self, node):
        times_ns = (START_NS + math.ceil(time_s * SECOND) + 1 for _, *span in self.cuts for time_s in span)
        if later := [time_ns for time_ns in times_ns if time_ns > self.now]:
            heapq.heappush(self.arrivals, (min(later), REROUTED + node, None))


ROWS = {table: namedtuple(table, columns) for table, columns in RUN_TABLES.items()}


class Notes:
    def __init__(self):
        self.records, self.notified, self.events = [], [], defaultdict(list)

    def row(self, table, *values):
        self.records.append(ROWS[table](*values))

    def notify(self, time_ns, query, event):
        self.notified.append((time_ns, event.readings()))
        self.events[query].append(event)

    def hops(self, hops, receptions):
        pass

    def stays(self, stays):
        pass

    def of(self, table):
        return [record for record in self.records if type(record) is ROWS[table]]

    def causes(self):
        return [record.cause for record in self.of("discards")]

    def discarded(self, cause):
        return [record.event_id for record in self.of("discards") if record.cause == cause]


class Asked(NamedTuple):
    """A query. Its times are seconds from the start of the readings."""

    text: str
    sink: int = 0
    subscribed_s: float | None = None  # None is at the start of the run
    start_s: float = 0
    end_s: float | None = None


def prompt():
    return Scripted(lambda kind, copy: 0.001)


_config = cache(config)


def play(
    network,
    queries,
    readings,
    placement="heuristic",
    buffer_ns=0,
    sources=None,
    start_ns=START,
    share=False,
    overrides=(),
    faults=(),
    adaptation=None,
    present=None,
    policy=None,
    patience_s=None,
    **processing,
):
    """`placement` is a policy's name, or gives a host for each operator that it is called with."""
    queries, notes = [Asked(queries)] if isinstance(queries, str) else queries, Notes()
    run = _config(f"placement={placement if isinstance(placement, str) else 'heuristic'}", *overrides)
    changes = {"processing": ProcessingSettings(**processing), "adaptation": adaptation or run.adaptation}
    roles = Roles(numbered(NODES), 0, sources or {"A": 3, "B": 4, "C": 2}, (5, 6, 9), (("B",), ("C",)))
    many = {stream: nodes for stream, nodes in roles.sources.items() if isinstance(nodes, tuple)}
    roles = replace(
        roles, sources={s: at for s, at in roles.sources.items() if s not in many}, producers=many
    )
    leavers = {node for node, spans in (present or {}).items() if spans[0][1] < 1000}
    roles = replace(roles, leaving=frozenset(s for s, nodes in many.items() if leavers.intersection(nodes)))
    changes["middleware"] = run.middleware.model_copy(update={"producer_patience_s": patience_s})
    stack = Stack(network, notes, roles.labels, 1, run.resources)
    deployment = Deployment(
        run.model_copy(update=changes),
        roles,
        1,
        buffer_ns,
        run.cep.needs_watermarks(buffer_ns),
        Limits(),
        count(len(readings)),
        keeps_readings=run.placement.kind == "automatic" or bool(adaptation),
        readings_end_ns=start_ns + readings[-1].time_ns + SECOND,
        broadcasts=network.broadcast is not None,
        sinks=[query.sink for query in queries],
        thrift=(policy or run.placement).thrift,
    )
    application = ContinuousQueries(stack, deployment, notes.notify)

    def clock(time_s):
        return None if time_s is None else start_ns + round(time_s * SECOND)

    for kind, node, at_s, until_s in faults:
        stack.suffer(Fault(clock(at_s), clock(until_s), kind, node, None))
    trees = [compile_query(query.text) for query in queries]
    for id, (query, tree) in enumerate(zip(queries, trees, strict=True)):
        spec = QuerySpec(
            id,
            policy or run.placement,
            clock(query.start_s),
            share,
            run.placement.sources_push and not query.start_s,
        )
        spec = spec._replace(coordinator=query.sink if adaptation else None)
        if isinstance(placement, str):
            application.subscribe(tree, spec, query.sink, clock(query.subscribed_s) or 0, clock(query.end_s))
        else:
            application.deploy(tree, spec, [placement(operator) for operator in tree], query.sink)
    shifted = [reading._replace(time_ns=reading.time_ns + start_ns) for reading in readings]
    end_ns, present = shifted[-1].time_ns + SECOND, present or {}
    for stream in streams(*trees):
        own = [each for each in shifted if each.stream == stream]
        for node in roles.producers.get(stream, [None]):
            spans = [(clock(at_s), clock(until_s)) for at_s, until_s in present.get(node, ())] or [(0, NEVER)]
            taken = [each for each in own if each.producer == node]
            stack.clock.process(application.source(stream, node).run(taken, start_ns, end_ns, spans))
            if node is not None:
                application.join(node, stream, spans[0][0])
    stack.run(start_ns + 400 * SECOND if adaptation else shifted[-1].time_ns + 1500 * SECOND)
    application.close()
    return notes
