"""Works out the exchanges that a policy's decisions need."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from dcep.apps.runtime.messages import SINK, Assignment, Copy, Exchange, Hosts, QuerySpec
from dcep.cep.operators import Operator
from dcep.cep.pulls import Pull
from dcep.core.readings import PRODUCER
from dcep.placement.base import Decision, host
from dcep.placement.copies import may_copy, splits
from dcep.scenario.roles import Roles


def settled(
    operators: Sequence[Operator], decisions: Mapping[int, Decision], spec: QuerySpec, roles: Roles
) -> dict[int, Decision]:
    """With only those operators on the producers that can run there. A query that only filters does."""
    found, homes = dict(decisions), dict[int, str]()  # by operator that can: a stream of those producers
    for operator in operators:
        decision, below = decisions[operator.id], [found[child] for child in operator.children]
        free = decision.final and not spec.adapts and operator.id not in dict(spec.pins)
        if operator.stream:
            if free and operator.stream in roles.producers and splits(operator):
                homes[operator.id] = operator.stream
            wanted = operator.stateless and operator.parent is None
            runs = operator.id in homes and (wanted or (decision.on_producers and PRODUCER in operator.group))
        elif not (
            free and decision.on_producers and (home := homes.get(operator.children[decision.side or 0]))
        ):
            runs = False
        elif (side := decision.side) is None:
            crowds = {roles.producers.get(homes.get(child, "")) for child in operator.children}
            runs = (
                PRODUCER in operator.group and len(crowds) == 1 and all(each.on_producers for each in below)
            )
        else:
            hosted = all(each == host(each.node) for other, each in enumerate(below) if other != side)
            if runs := hosted and may_copy(operator, side) and home not in roles.leaving:
                found[operator.children[side]] = _on_producers(below[side])
        if runs:
            homes[operator.id] = operator.stream or str(home)
            found[operator.id] = _on_producers(decision)
        elif decision.on_producers:
            found[operator.id] = host(decision.node)
    return found


def _on_producers(decision: Decision) -> Decision:
    return Decision(decision.node, True, on_producers=True, side=decision.side)


def with_whole_pulls(spec: QuerySpec, decisions: Mapping[int, Decision]) -> QuerySpec:
    """Without the pulls by or through an operator that is spread: an instance sees only some triggers."""
    if not spec.regime or not spec.regime.pulls:
        return spec
    spread = {id for id, each in decisions.items() if each.groups or each.on_producers}

    def is_whole(pull: Pull) -> bool:
        below = range(pull.leaves[0].id, pull.operator.children[pull.side] + 1)
        return spread.isdisjoint({pull.operator.id, *below} - {leaf.id for leaf in pull.leaves})

    pulls, pulled = (tuple(filter(is_whole, each)) for each in (spec.regime.pulls, spec.regime.pulled))
    return (
        spec
        if pulls == spec.regime.pulls
        else spec._replace(regime=replace(spec.regime, pulls=pulls, pulled=pulled))
    )


class Opening(NamedTuple):
    """What the producers of a stream are asked for: their readings, or else to run these operators."""

    stream: str
    exchanges: tuple[Exchange, ...]
    operators: tuple[Operator, ...] = ()
    copies: tuple[tuple[int, Copy], ...] = ()  # of those, by id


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
        self._fanning: set[int] = set()  # operators whose results go to each copy of their parent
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
                    way = operator.id if self._idles(operator) else self._destination(operator)
                    tops[self._local(operator)[0].stream, way].append(operator)
                continue
            if operator.stream and (own.groups or operator.stream in roles.producers):
                leaves[operator.stream, own].append(operator)
                self._gathering.add(operator.id)
            if parent and parent.on_producers:
                self._fanning.add(operator.id)
            elif own.groups and own == parent:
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
            local = tuple(each for top in alike for each in self._local(top))
            copies = tuple((each.id, copy) for each in local if (copy := self._copy(each)))
            self.openings.append(Opening(first_stream, outlets, local, copies))

    def _local(self, top: Operator) -> list[Operator]:
        """What runs with it on a producer, children first."""
        below = (self._by_id[id] for id in top.children if self._decisions[id].on_producers)
        return [*(each for child in below for each in self._local(child)), top]

    def _copy(self, operator: Operator) -> Copy | None:
        if (own := self._decisions[operator.id].side) is None:
            return None
        others = (
            (side, self._decisions[id].node) for side, id in enumerate(operator.children) if side != own
        )
        return Copy(own, tuple(others), tuple(operator.id - each.id for each in self._local(operator)))

    def _idles(self, top: Operator) -> bool:
        """Its progress waits for other nodes, and so must not be lumped with another operator's."""
        return bool(self._pull_of(top)) or any(map(self._copy, self._local(top)))

    def _pull_of(self, operator: Operator) -> Pull | None:
        return self._spec.regime.pull_of(operator) if self._spec.regime else None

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
        if stream:
            shape = replace(shape, idles=self._idles(operator), pull=self._pull_of(operator))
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
        if operator.id in self._fanning:
            assignment = assignment._replace(parent_hosts=(), fans=True)
        if operator.id in self._gathering:
            return assignment._replace(children_at=(here,), gathers=True)
        if assignment.children_at:
            sides = zip(operator.children, assignment.children_at, strict=True)
            inputs_at = tuple(here if self.is_exchanged(child) else hosts for child, hosts in sides)
            return assignment._replace(children_at=inputs_at)
        return assignment
