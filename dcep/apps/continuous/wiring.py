"""Works out the exchanges that a policy's decisions need."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dcep.apps.runtime.messages import SINK, Assignment, Exchange, Hosts, QuerySpec
from dcep.cep.operators import Operator
from dcep.core.readings import PRODUCER
from dcep.placement.base import Decision, host
from dcep.scenario.roles import Roles


def settled(
    operators: Sequence[Operator], decisions: Mapping[int, Decision], spec: QuerySpec, roles: Roles
) -> dict[int, Decision]:
    """With only those operators on the producers that can run there. A query that only filters does."""
    found, producers = dict(decisions), dict[int, tuple[int, ...] | None]()
    for operator in operators:
        decision, below = decisions[operator.id], {producers.get(child) for child in operator.children}
        own = roles.producers.get(operator.stream) if operator.stream else len(below) == 1 and below.pop()
        filters = operator.stream and operator.stateless and operator.parent is None and decision.final
        wanted = filters or (decision.on_producers and PRODUCER in operator.group)
        if own and wanted and not spec.adapts and operator.id not in dict(spec.pins):
            producers[operator.id] = own
            found[operator.id] = Decision(decision.node, True, on_producers=True)
        elif decision.on_producers:
            found[operator.id] = host(decision.node)
    return found


class Opening(NamedTuple):
    """What the producers of a stream are asked for: their readings, or else to run these operators."""

    stream: str
    exchanges: tuple[Exchange, ...]
    operators: tuple[Operator, ...] = ()


class Wiring:
    """Of the operators that one node has decided on. That node is the tracker wherever hosts are many."""

    def __init__(
        self,
        operators: Sequence[Operator],
        decisions: Mapping[int, Decision],
        parent_hosts: Mapping[int, Hosts],
        spec: QuerySpec,
        roles: Roles,
        node: int,
    ) -> None:
        self.openings: list[Opening] = []
        self._outlets: dict[int, tuple[Exchange, ...]] = {}  # by operator
        self._gathering: set[int] = set()  # leaves
        self.joined: set[int] = set()  # operators each of whose instances feeds its parent's beside it
        self._decisions, self._parent_hosts, self._spec, self._node = decisions, parent_hosts, spec, node
        self._by_id = {operator.id: operator for operator in operators}
        leaves: defaultdict[tuple[str, Decision], list[Operator]] = defaultdict(list)
        tops: defaultdict[tuple[str | None, object], list[Operator]] = defaultdict(list)  # on producers
        for operator in (each for each in operators if decisions[each.id].final):
            own, parent = (
                decisions[operator.id],
                decisions.get(SINK if operator.parent is None else operator.parent),
            )
            if own.on_producers:
                if not (parent and parent.on_producers):
                    tops[self._by_id[operator.subtree[0]].stream, self._destination(operator)].append(
                        operator
                    )
                continue
            if operator.stream and (own.groups or operator.stream in roles.producers):
                leaves[operator.stream, own].append(operator)
                self._gathering.add(operator.id)
            if own.groups and own == parent:
                self.joined.add(operator.id)
            elif own.groups or (parent and parent.groups):
                self._outlets[operator.id] = self._to_parents([operator], len(own.nodes))
        for (stream, decision), alike in leaves.items():  # they share their readings' journey
            ports = tuple(spec.port(leaf.id) for leaf in alike)
            shape = Exchange(spec, ports, (), node, len(roles.producers_of(stream)), stream, tuple(alike))
            self.openings.append(Opening(stream, self._to(decision, alike[0], shape)))
        for (first_stream, _), alike in tops.items():  # they share their watermarks
            assert first_stream
            outlets = self._to_parents(alike, len(roles.producers[first_stream]), first_stream)
            subtrees = tuple(self._by_id[id] for top in alike for id in top.subtree)
            self.openings.append(Opening(first_stream, outlets, subtrees))

    def _destination(self, operator: Operator) -> object:
        """Equal for operators whose results go the same ways."""
        if operator.parent in self._by_id:
            return self._decisions[operator.parent], self._by_id[operator.parent].group
        return self._parent_hosts[operator.id]

    def _to_parents(
        self, alike: Sequence[Operator], senders: int, stream: str | None = None
    ) -> tuple[Exchange, ...]:
        operator, ports = alike[0], tuple(map(self._spec.output, alike))
        shape = Exchange(self._spec, ports, (), self._node, senders, stream)
        if operator.parent in self._by_id:
            return self._to(self._decisions[operator.parent], self._by_id[operator.parent], shape)
        return tuple(shape.to((node,), node) for node in self._parent_hosts[operator.id])

    def _to(self, decision: Decision, consumer: Operator, shape: Exchange) -> tuple[Exchange, ...]:
        """Each replica gets all events, and tracks its own progress."""
        if groups := decision.groups:
            return (shape.to(decision.nodes, self._node, groups, consumer.group.index(groups.attribute)),)
        return tuple(shape.to((node,), node) for node in decision.nodes)

    def is_exchanged(self, operator: int) -> bool:
        """Whether its results reach its parent through an exchange."""
        return operator in self._outlets or self._decisions[operator].on_producers

    def exchanges(self) -> Iterator[Exchange]:
        for exchanges in (*self._outlets.values(), *(opening.exchanges for opening in self.openings)):
            yield from exchanges

    def wired(self, assignment: Assignment) -> Assignment:
        """An input that comes through an exchange is withdrawn at this node, which knows its senders."""
        operator, here = assignment.operator, (self._node,)
        if self._decisions[operator.id].groups:
            assignment = assignment._replace(alone=True, hosts=(), spread=True)
        if operator.id in self._outlets:
            assignment = assignment._replace(parent_hosts=(), outlets=self._outlets[operator.id])
        if operator.id in self._gathering:
            return assignment._replace(children_at=(here,), gathers=True)
        if assignment.children_at:
            sides = zip(operator.children, assignment.children_at, strict=True)
            inputs_at = tuple(here if self.is_exchanged(child) else hosts for child, hosts in sides)
            return assignment._replace(children_at=inputs_at)
        return assignment
