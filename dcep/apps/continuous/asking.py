"""An operator of a query that has a regime: it may ask its inputs for things, and be asked by its parent."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from dcep.apps.continuous.asker import Asker
from dcep.apps.continuous.messages import Ask, AskAll
from dcep.apps.continuous.pulling import Learner, listed_bytes
from dcep.apps.continuous.skipping import Requests, Skipper
from dcep.apps.runtime.messages import Assignment, Hosts, QuerySpec
from dcep.apps.runtime.operators import HostedOperator, State
from dcep.cep.buffer import StreamElement, WatchedBuffer
from dcep.cep.events import DiscardCause, Event
from dcep.cep.gates import Gate, PullGate, SkipGate
from dcep.cep.limits import Budget
from dcep.cep.matchers import matcher_for
from dcep.cep.matchers.base import Matcher
from dcep.cep.matchers.joins import Unordered, leaf_order
from dcep.cep.pulls import Pull, Request
from dcep.core.units import NEVER
from dcep.net.scheduler import Timer
from dcep.placement.communication import PushPull


class AskingOperator(HostedOperator):
    _buffer: WatchedBuffer

    def __init__(
        self, assignment: Assignment, spec: QuerySpec, *others: Any, post: Callable[[int, Ask], None]
    ) -> None:
        assert spec.regime
        self._regime = regime = spec.regime
        operator, self._post = assignment.operator, post
        # An instance that has only some of the groups knows only some of the triggers.
        pulls = [pull for pull in regime.pulls if pull.operator.id == operator.id and not assignment.spread]
        self._backfilled = {pull.side for pull in pulls if pull.is_tested}
        self._unordered = operator.id in regime.unordered
        super().__init__(assignment, spec, *others)
        deployment, communication = self._deployment, self._deployment.parts.communication
        self._buffer = WatchedBuffer(len(operator.inputs), operator.takes_late or bool(self._backfilled))
        self._asker = Asker(operator, regime, deployment, pulls, spec.from_ns)
        # Several instances could not agree on when to change their minds.
        self._alone = len(assignment.hosts) < 2 and not (spec.adapts and deployment.parts.migration.overlaps)
        if self._alone and isinstance(communication, PushPull) and communication.learns:
            self._asker.learners = {
                pull.side: Learner(pull, regime, deployment, spec.from_ns) for pull in pulls if pull.is_direct
            }
        self._skipper = Skipper() if self._unordered and regime.skips else None
        self._poll: tuple[int, Timer] | None = None
        self._gate = self._new_gate()
        self.is_gated = self._gate is not None
        self.outputs.ask(*self._asker.wanted_ns)

    def _new_matcher(self) -> Matcher:
        operator, limits = self.operator, self._deployment.limits
        if self._unordered:
            return Unordered(operator, self._discard, Budget(operator, limits))
        inputs = (
            each._replace(backfilled=side in self._backfilled) for side, each in enumerate(operator.inputs)
        )
        return matcher_for(replace(operator, inputs=tuple(inputs)), self._discard, limits)

    def _new_gate(self) -> Gate | None:
        """Requests for a leaf's events go to its source, or to each of its producers."""
        operator, regime, assignment = self.operator, self._regime, self.assignment
        pull, source = regime.pull_of(operator), self._deployment.roles.sources.get(operator.stream or "")
        alone = source == self._node.id and not (assignment.outlets or assignment.spread)
        if pull and (alone or any(each.pull for each in assignment.outlets)):
            return PullGate(pull, self._withhold, pull not in regime.pulled)
        return SkipGate(self._withhold) if regime.is_skipped(operator) and not self._unordered else None

    def _withhold(self, event: Event, cause: DiscardCause) -> None:
        what = self.spec.query, self.operator.parent, event.id, cause
        self._node.log.row("discards", self._clock.now, self._node.id, *what)

    def hear(self, request: Request) -> None:
        """From its parent, or from an operator above that pulls it."""
        due_ns, lease_ns = self._asker.wanted_ns
        self._asker.wanted_ns = max(due_ns, request.due_ns), max(lease_ns, request.lease_ns)
        self.outputs.ask(*self._asker.wanted_ns)
        if request.is_for_events and self._gate:
            self._gate.hear(request)
        elif request.is_for_events and self._skipper and isinstance(self._matcher, Unordered):
            self._matcher.fired.update(request.skipped)
            self._send(self._skipper.follow(request))
        self._wake()

    def receive(self, side: int, element: StreamElement) -> None:
        if (event := element.event) and event.start_ns >= self.spec.from_ns:
            self._asker.note(side, event)
            if side in self._backfilled:
                element = element._replace(rank=leaf_order(event))
        super().receive(side, element)

    def _match(self, side: int, event: Event, arrived_ns: int, released_ns: int) -> list[Event]:
        events = super()._match(side, event, arrived_ns, released_ns)
        if self._skipper:
            self._send(self._skipper.note(side, event.end_ns, bool(events), self._clock.now))
        return events

    def _publish(self, events: list[Event]) -> None:
        buffer, matcher, asker, now = self._buffer, self._matcher, self._asker, self._clock.now
        while buffer.held and self._may_take_early():
            held = buffer.pop()
            events += self._match(held.side, held.event, held.arrived_ns, now)
        self.expire()
        if self._jobs:
            asker.progress_ns = max(asker.progress_ns, self._progress_ns())
        else:
            asker.advance(buffer, matcher)
        passed = self._gate.passed(events, asker.progress_ns) if self._gate else (events, asker.progress_ns)
        if self.operator.children:
            self._send(asker.choices(buffer, now, self._may_pull))
            self._send(asker.requests(buffer, matcher))
        if self._skipper:
            self._send(self._skipper.finish([buffer.progress_of(side) == NEVER for side in (0, 1)]))
            self._set_poll(self._skipper.due_ns)
        self.outputs.publish(*passed)

    def _may_take_early(self) -> bool:
        if self._unordered:
            return True
        held, buffer = self._buffer.held[0], self._buffer
        plain = self._regime.eager and not self.cost_ns and not self._asker.backfills
        return plain and buffer.is_next(held) and self._matcher.settles(held.side, held.event)

    def _may_pull(self, pull: Pull) -> bool:
        """Nothing is saved on its own node. Who routes first would not wait for a request to be carried."""
        sources, routes = self._deployment.roles.producers_of(str(pull.leaves[0].stream)), self._node.routes
        routes_first = routes.carries_ns and self._deployment.thrift.routes_first
        return sources != (self._node.id,) and (not routes_first or all(map(routes.reaches, sources)))

    def _set_poll(self, due_ns: int) -> None:
        if self._poll and self._poll[0] != due_ns:
            self._clock.stop_awaiting(self._poll[1])
            self._poll = None
        if not self._poll and due_ns < NEVER:
            delay_ns = max(0, due_ns - self._clock.now)
            self._poll = due_ns, self._clock.after(delay_ns, self._node.when_up, self._ring_poll, due_ns)

    def _ring_poll(self, due_ns: int) -> None:
        if self._skipper and self._skipper.due_ns == due_ns and self.outputs.ports():
            self._send(self._skipper.poll(self._clock.now))
            self._set_poll(self._skipper.due_ns)

    def _send(self, requests: Requests) -> None:
        spec, roles = self.spec, self._deployment.roles
        for side, request in requests:
            puller = self._asker.pullers.get(side) if request.is_for_events else None
            if puller:
                ways = [
                    (roles.contact(str(leaf.stream)), spec.output(leaf), leaf.stream in roles.producers)
                    for leaf in puller.pull.leaves
                ]
            else:
                ways = [(node, spec.port(self.operator.id, side), False) for node in self._hosts_of(side)]
            size = listed_bytes(request, puller.pull if puller else None)
            for node, port, many in ways:
                ask = (AskAll if many else Ask)(spec.query, port, request, size)
                self._node.when_up(self._post, node, ask)

    def _hosts_of(self, side: int) -> Hosts:
        """Or else where the input's subscription set out."""
        copy, children_at = self.assignment.copy, self.assignment.children_at
        if copy and side != copy.side:
            return (dict(copy.inputs_at)[side],)
        return children_at[side] if children_at else (self._node.id,)

    def awaited(self, elements: Mapping[int, StreamElement]) -> int | None:
        """A pulled input moves on only once its trigger has."""
        triggers = (side for side in self._asker.triggers() if side in elements)
        return next(triggers, None) if (side := super().awaited(elements)) is None else side

    def state(self) -> State:
        return super().state()._replace(asker=deepcopy(self._asker))

    def adopt(self, state: State) -> None:
        super().adopt(state)
        self._asker = state.asker
        self.outputs.ask(*self._asker.wanted_ns)

    def lose_events(self, cause: DiscardCause = DiscardCause.CRASHED) -> None:
        super().lose_events(cause)
        self._send(self._asker.lose_events(self._clock.now, len(self.assignment.hosts) < 2))

    def close(self, cause: DiscardCause | None = None) -> None:
        super().close(cause)
        if self._gate:
            self._gate.empty(cause or DiscardCause.STILL_UNASKED)
