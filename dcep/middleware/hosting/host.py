"""A node's operators and sources: installs them, wires their outputs, and removes them."""

from collections.abc import Callable
from functools import partial

from dcep.cep.events import DiscardCause
from dcep.cep.operators import Operator
from dcep.middleware.context import Context
from dcep.middleware.endpoint import Endpoint
from dcep.middleware.hosting.activator import Activator
from dcep.middleware.hosting.cpu import Cpu
from dcep.middleware.hosting.hosted_operator import HostedOperator, State
from dcep.middleware.hosting.outlet import Outlet, Outlets, Position
from dcep.middleware.hosting.recovery import Recovery
from dcep.middleware.hosting.shelf import Shelf
from dcep.middleware.hosting.source import Source
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import (
    Assignment,
    FeedRequest,
    Key,
    Port,
    Replica,
    Terms,
    feed_requests,
    output_port,
)
from dcep.middleware.records import Feed, Hosting, Removal, Sharing


class Host:
    def __init__(
        self, node: int, context: Context, endpoint: Endpoint, trail: Trail, outlet: Callable[[int], Outlet]
    ) -> None:
        self._node = node
        self._context = context
        self._endpoint = endpoint
        self._trail = trail
        self._outlet = outlet
        self._cpu = Cpu(node, context)
        self._shareable: dict[tuple[str, int | None], HostedOperator] = {}
        self._generations: dict[int, int] = {}  # by query: the oldest that sources still feed
        self.operators: dict[Key, HostedOperator] = {}
        self.gone: set[Key] = set()
        self.when_installed: Callable[[HostedOperator], None] = lambda hosted: None
        self.shelf = Shelf(node, context)
        self.activator = Activator(node, context, self.operators, self.shelf)
        self.recovery = Recovery(node, context, endpoint, self.operators)
        own_streams = (stream for stream, source in context.roles.sources.items() if source == node)
        self.sources = {stream: Source(node, Outlets(outlet), context) for stream in own_streams}

    def install(self, assignments: list[Assignment], terms: Terms, at_sink: bool = False) -> set[int]:
        """Gives the operators that are not needed, as an equal one runs here already.

        Leaves share a stream's journey only on the sink, as only there would they under every policy.
        """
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
                self.recovery.installed(hosted)
            port = output_port(operator, terms)
            replica = None if assignment.alone else Replica(assignment.replica, len(assignment.hosts))
            for parent_host in assignment.parent_hosts:
                hosted.outlets.attach(parent_host, [port], terms, replica)
            for side, parcel in self.shelf.take_all(terms.key(operator.id)):
                self.activator.deliver(hosted, side, parcel)
            self._trail.ends(port, partial(self._detach, hosted, port))
            if terms.adapts and hosted.key in self.operators:
                self.when_installed(hosted)
        leaves = (each.operator for each in assignments if each.operator.id not in needless)
        for request in [] if terms.pushed else feed_requests(leaves, terms):
            if request.stream in self.sources:
                self.feed(request, self._node)
                continue
            for ports in [request.ports] if at_sink else zip(request.ports):
                self._endpoint.send(
                    self._context.roles.sources[request.stream], request._replace(ports=ports)
                )
        return needless

    def take_in(
        self, assignment: Assignment, terms: Terms, state: State, position: Position
    ) -> HostedOperator:
        """An operator that has moved here. It is paused, and may have been unsubscribed already."""
        hosted, port = self._host(assignment, terms), output_port(assignment.operator, terms)
        hosted.adopt(state)
        hosted.outlets.attach(assignment.parent_hosts[0], [port], terms, position=position)
        self._trail.ends(port, partial(self._detach, hosted, port))
        return hosted

    def let_go(self, hosted: HostedOperator) -> None:
        """An operator that lives on elsewhere."""
        hosted.pause()
        hosted.outlets.detach(output_port(hosted.operator, hosted.terms))
        del self.operators[hosted.key]
        self._context.log.record(Removal(*hosted.whereabouts()))

    def _host(self, assignment: Assignment, terms: Terms) -> HostedOperator:
        outlets = Outlets(self._outlet)
        hosted = HostedOperator(
            assignment, terms, self._node, outlets, self._cpu, self._chance_at, self._context
        )
        self.operators[hosted.key] = hosted
        if terms.shares:
            self._shareable[_likeness(hosted.operator, terms)] = hosted
        self._context.log.record(Hosting(*hosted.whereabouts()))
        return hosted

    def _chance_at(self, port: Port) -> float:
        """What becomes of an event on another node is not known here."""
        hosted = self.operators.get(port[:3])
        return hosted.chance(port.side) if hosted else 1.0

    def _equal_to(self, operator: Operator, terms: Terms) -> HostedOperator | None:
        hosted = self._shareable.get(_likeness(operator, terms)) if terms.shares else None
        if not hosted or hosted.terms.from_ns > terms.from_ns:
            return None
        # What it has sent already, a query that comes late can still have from the sources.
        return None if self._context.history_ns and hosted.outlets.latest_ns >= terms.from_ns else hosted

    def _share(self, hosted: HostedOperator, assignment: Assignment, terms: Terms) -> None:
        now, operator = self._context.medium.now, assignment.operator
        for own, serving in zip(operator.subtree, hosted.operator.subtree, strict=True):
            self._context.log.record(Sharing(now, terms.query, own, self._node, hosted.terms.query, serving))
        self._give_up(terms.key(operator.id))
        for side, (node,) in enumerate(assignment.children_at or ()):  # they are on their way, for nothing
            self._trail.withdraw(terms.port(operator.id, side), node)

    def decline(self, operator: Operator, terms: Terms) -> None:
        """The operator will never be installed."""
        if operator.stream and terms.pushed:
            self._give_up(terms.key(operator.id))
            self._trail.withdraw(terms.port(operator.id), self._context.roles.sources[operator.stream])

    def feed(self, request: FeedRequest, consumer: int) -> None:
        """Starts sending a local source's readings to leaves on `consumer`."""
        if self.is_retired(request.terms):
            return
        source = self.sources[request.stream]
        source.feed(consumer, request.ports, request.terms)
        for port in request.ports:
            self._context.log.record(Feed(self._context.medium.now, port.query, port.operator, self._node))
            self._trail.ends(port, partial(source.outlets.detach, port))

    def retire(self, query: int, generation: int) -> None:
        """The query's earlier generations get no more readings. Their operators finish what is under way."""
        self._generations[query] = generation
        for source in self.sources.values():
            for port in source.outlets.ports():
                if port.query == query and port.generation < generation:
                    source.outlets.detach(port)

    def is_retired(self, terms: Terms) -> bool:
        return terms.generation < self._generations.get(terms.query, 0)

    def _detach(self, hosted: HostedOperator, port: Port) -> None:
        """An operator that feeds nobody is removed, and unsubscribes from its own inputs."""
        hosted.outlets.detach(port)
        if hosted.outlets.ports() or self.operators.get(hosted.key) is not hosted:
            return
        operator, terms = hosted.operator, hosted.terms
        hosted.close(DiscardCause.UNSUBSCRIBED)
        del self.operators[hosted.key]
        if self._shareable.get(_likeness(operator, terms)) is hosted:
            del self._shareable[_likeness(operator, terms)]
        self._give_up(hosted.key)
        self._context.log.record(Removal(*hosted.whereabouts()))
        inputs_at = hosted.assignment.children_at or ((self._node,),) * len(operator.children)
        if operator.stream:
            inputs_at = ((self._context.roles.sources[operator.stream],),)
        for side, nodes in enumerate(inputs_at):
            for node in nodes:
                self._trail.withdraw(terms.port(operator.id, side), node)

    def _give_up(self, key: Key) -> None:
        self.gone.add(key)
        self.shelf.discard_all(key, DiscardCause.UNSUBSCRIBED)

    def close(self) -> None:
        """Accounts for the events that are still here when the run ends."""
        for source in self.sources.values():
            source.close()
        for key in sorted(self.operators):
            self.operators[key].close()
        for key in self.shelf.waiting_for():
            self.shelf.discard_all(
                key, DiscardCause.STILL_STORED if key in self.operators else DiscardCause.STILL_UNCLAIMED
            )


def _likeness(operator: Operator, terms: Terms) -> tuple[str, int | None]:
    """An operator with state matches otherwise if it has seen earlier readings."""
    return operator.signature, None if operator.stateless else terms.from_ns
