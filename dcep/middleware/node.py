"""A node's dispatcher: hands what arrives to the placer, a source, an operator or the application."""

from collections import defaultdict
from functools import partial

from dcep.cep.buffer import Parcel
from dcep.cep.events import Cause
from dcep.cep.operators import Operator, Tree
from dcep.middleware.context import Context
from dcep.middleware.cpu import Cpu
from dcep.middleware.hosted import HostedOperator
from dcep.middleware.messages import (
    APPLICATION,
    Assignment,
    Delivery,
    Envelope,
    FeedRequest,
    Port,
    Subscription,
    Terms,
    Unsubscription,
    feed_requests,
    output_port,
)
from dcep.middleware.outlet import Outlet, Outlets
from dcep.middleware.placer import Placer
from dcep.middleware.records import Discard, Feed, Hosting, Removal, Sharing
from dcep.middleware.source import Source
from dcep.middleware.trail import Trail
from dcep.middleware.transport import Transport

Key = tuple[int, int]  # a query, and one of its operators


class Node:
    def __init__(self, id: int, context: Context) -> None:
        self._id = id
        self._context = context
        self._transport = Transport(id, context)
        self._trail = Trail(id, self._transport)
        self._placer = Placer(id, context, self._transport, self._trail, self)
        self._cpu = Cpu(id, context)
        self._operators: dict[Key, HostedOperator] = {}
        self._assignments: dict[Key, Assignment] = {}
        self._shareable: dict[tuple[str, int | None], HostedOperator] = {}
        self._queries: dict[int, Terms] = {}  # of the application on this node
        self._gone: set[Key] = set()
        # The data store: parcels that came before their operator did, with their sides.
        self._unclaimed: defaultdict[Key, list[tuple[int, Parcel]]] = defaultdict(list)
        own_streams = (stream for stream, node in context.sources.items() if node == id)
        self.sources = {stream: Source(id, Outlets(self._outlet), context) for stream in own_streams}

    def subscribe(self, tree: Tree, terms: Terms) -> None:
        self.listen(terms)
        self._placer.subscribe(tree, terms)

    def listen(self, terms: Terms) -> None:
        self._queries[terms.query] = terms

    def unsubscribe(self, query: int) -> None:
        del self._queries[query]
        self._gone.add((query, APPLICATION))
        self._trail.withdraw(Port(query, APPLICATION), self._id)

    def receive(self, message_id: int, envelope: Envelope) -> None:
        payload = self._transport.receive(message_id, envelope)
        if isinstance(payload, Delivery):
            self._deliver(payload)
        elif isinstance(payload, Subscription):
            self._placer.receive(payload)
        elif isinstance(payload, FeedRequest):
            self.feed(payload, envelope.origin)
        elif isinstance(payload, Unsubscription):
            self._trail.withdraw(payload.port, self._id)

    def _deliver(self, delivery: Delivery) -> None:
        for (query, operator, side), first in delivery.taps:
            parcel, key = delivery.parcel, (query, operator)
            if first:
                parcel = parcel._replace(sequence=parcel.sequence - first)
            if key in self._operators:
                self._operators[key].receive(side, parcel)
            elif key in self._gone:
                self._discard(key, parcel, Cause.UNSUBSCRIBED)
            elif operator != APPLICATION:
                self._unclaimed[key].append((side, parcel))
            elif parcel.event and parcel.event.start_ns >= self._queries[query].from_ns:
                self._context.log.notify(self._context.medium.now, query, parcel.event)

    def _outlet(self, destination: int) -> Outlet:
        local = destination == self._id
        return Outlet(
            self._context, self._deliver if local else partial(self._transport.send, destination), local
        )

    def install(self, assignments: list[Assignment], terms: Terms) -> set[int]:
        needless: set[int] = set()
        for assignment in reversed(assignments):  # parents first, ready for their children
            operator = assignment.operator
            if operator.id in needless:
                continue
            if hosted := self._equal_to(operator, terms):
                needless.update(operator.subtree)
                self._share(hosted, assignment, terms)
            else:
                hosted = self._host(assignment, terms)
            port = output_port(operator, terms)
            hosted.outlets.attach(assignment.parent_host, [port], terms)
            for side, parcel in self._unclaimed.pop((terms.query, operator.id), ()):
                hosted.receive(side, parcel)
            self._trail.ends(port, partial(self._detach, hosted, port))
        leaves = (each.operator for each in assignments if each.operator.id not in needless)
        for request in [] if terms.pushed else feed_requests(leaves, terms):
            if request.stream in self.sources:
                self.feed(request, self._id)
            else:
                self._transport.send(self._context.sources[request.stream], request)
        return needless

    def _host(self, assignment: Assignment, terms: Terms) -> HostedOperator:
        context, operator = self._context, assignment.operator
        outlets, key = Outlets(self._outlet), (terms.query, operator.id)
        hosted = HostedOperator(operator, terms, self._id, outlets, self._cpu, self._chance_at, context)
        self._operators[key], self._assignments[key] = hosted, assignment
        if terms.shares:
            self._shareable[_likeness(operator, terms)] = hosted
        context.log.record(Hosting(context.medium.now, *key, self._id))
        return hosted

    def _chance_at(self, port: Port) -> float:
        """What becomes of an event on another node is not known here."""
        hosted = self._operators.get((port.query, port.operator))
        return hosted.chance(port.side) if hosted else 1.0

    def _equal_to(self, operator: Operator, terms: Terms) -> HostedOperator | None:
        hosted = self._shareable.get(_likeness(operator, terms)) if terms.shares else None
        return hosted if hosted and hosted.terms.from_ns <= terms.from_ns else None

    def _share(self, hosted: HostedOperator, assignment: Assignment, terms: Terms) -> None:
        now, operator = self._context.medium.now, assignment.operator
        for own, serving in zip(operator.subtree, hosted.operator.subtree, strict=True):
            self._context.log.record(Sharing(now, terms.query, own, self._id, hosted.terms.query, serving))
        self._give_up((terms.query, operator.id))
        for side, node in enumerate(assignment.children_at or ()):  # they are on their way, for nothing
            self._trail.withdraw(Port(terms.query, operator.id, side), node)

    def decline(self, operator: Operator, terms: Terms) -> None:
        if operator.stream and terms.pushed:
            self._give_up((terms.query, operator.id))
            self._trail.withdraw(Port(terms.query, operator.id), self._context.sources[operator.stream])

    def feed(self, request: FeedRequest, consumer: int) -> None:
        """Starts sending a local source's readings to leaves on `consumer`."""
        outlets = self.sources[request.stream].outlets
        outlets.attach(consumer, request.ports, request.terms)
        for port in request.ports:
            self._context.log.record(Feed(self._context.medium.now, port.query, port.operator, self._id))
            self._trail.ends(port, partial(outlets.detach, port))

    def _detach(self, hosted: HostedOperator, port: Port) -> None:
        """An operator that feeds nobody is removed, and unsubscribes from its own inputs."""
        hosted.outlets.detach(port)
        if hosted.outlets.ports():
            return
        operator, terms = hosted.operator, hosted.terms
        key = terms.query, operator.id
        hosted.close(Cause.UNSUBSCRIBED)
        del self._operators[key]
        if self._shareable.get(_likeness(operator, terms)) is hosted:
            del self._shareable[_likeness(operator, terms)]
        self._give_up(key)
        self._context.log.record(Removal(self._context.medium.now, *key, self._id))
        children_at = self._assignments.pop(key).children_at or (self._id,) * len(operator.children)
        for side, node in enumerate(
            [self._context.sources[operator.stream]] if operator.stream else children_at
        ):
            self._trail.withdraw(Port(*key, side), node)

    def _give_up(self, key: Key) -> None:
        self._gone.add(key)
        for _, parcel in self._unclaimed.pop(key, ()):
            self._discard(key, parcel, Cause.UNSUBSCRIBED)

    def close(self) -> None:
        """Accounts for the events that are still here when the run ends."""
        for key in sorted(self._operators):
            self._operators[key].close()
        for key, parcels in sorted(self._unclaimed.items()):
            for _, parcel in parcels:
                self._discard(key, parcel, Cause.STILL_UNCLAIMED)

    def _discard(self, key: Key, parcel: Parcel, cause: Cause) -> None:
        if parcel.event:
            query, operator = key[0], None if key[1] == APPLICATION else key[1]
            self._context.log.record(
                Discard(self._context.medium.now, self._id, query, operator, parcel.event.id, cause)
            )


def _likeness(operator: Operator, terms: Terms) -> tuple[str, int | None]:
    """An operator with state matches otherwise if it has seen earlier readings."""
    return operator.signature, None if operator.stateless else terms.from_ns
