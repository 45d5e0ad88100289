"""Runs one operator on a node. An event passes its tuple buffer, the node's processor, and its matcher."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from dcep.apps.runtime.channels import Outputs
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Assignment, Port, QuerySpec
from dcep.apps.runtime.processor import Job, Processor
from dcep.cep.buffer import NO_PROGRESS, StreamElement, TupleBuffer
from dcep.cep.events import DiscardCause, Event, Spent
from dcep.cep.matchers import matcher_for
from dcep.cep.matchers.base import Matcher
from dcep.cep.operators import Role
from dcep.core.units import NEVER, nanoseconds
from dcep.net.node import Node
from dcep.placement.base import MAX_REPLICAS


class State(NamedTuple):
    buffer: TupleBuffer
    matcher: Matcher
    jobs: list[tuple[int, Event, int, int]]  # as in Job
    counts: tuple[list[int], int, int]
    asker: Any = None  # of one that makes requests

    def events(self) -> list[Event]:
        waiting = (event for _, event in self.matcher.partial())
        return [*waiting, *(job[1] for job in self.jobs), *(held.event for held in sorted(self.buffer.held))]


class Snapshot(NamedTuple):
    """What a replica has made of all its inputs until a time."""

    time_ns: int
    matcher: Matcher
    unmatched: list[tuple[int, Event]]  # with their sides; they were waiting for the processor

    def events(self) -> list[Event]:
        return [event for _, event in (*self.matcher.partial(), *self.unmatched)]


class HostedOperator:
    def __init__(
        self,
        assignment: Assignment,
        spec: QuerySpec,
        node: Node,
        outputs: Outputs,
        chance_at: Callable[[Port], float],
        deployment: Deployment,
    ) -> None:
        self.operator = operator = assignment.operator
        self.assignment = assignment
        self.spec = spec
        self.key = spec.key(operator.id)
        self.active = True
        self.silent = False  # a replica without its state only collects its inputs
        self.since_ns = NO_PROGRESS  # its inputs until then are a sibling's work
        self.after_progress: Callable[[], None] | None = None
        self.is_gated = False  # whether its events may wait here, so that it cannot move
        self._replica = spec.generation * MAX_REPLICAS + assignment.replica
        self.outputs = outputs
        self._node = node
        self._processor = node.shared(Processor, lambda: Processor(node, deployment))
        self.cost_ns = nanoseconds(deployment.parts.processing.cost_s(operator.kind) / self._processor.speed)
        self._chance_at = chance_at
        self._deployment = deployment
        self._clock, self._log, self._place = node.clock, node.log.row, (node.id, spec.query, operator.id)
        self._most_partial = deployment.parts.processing.partial_events
        self._buffer = deployment.parts.cep.buffer(operator, deployment.buffer_ns)
        self._matcher = self._new_matcher()
        self._jobs: OrderedDict[Job, None] = OrderedDict()  # released, and not yet processed
        self._fed = [0] * len(operator.inputs)
        self._matches = self._matched_inputs = 0
        self._alarm_ns = NEVER

    def _new_matcher(self) -> Matcher:
        return matcher_for(self.operator, self._discard, self._deployment.limits)

    def whereabouts(self) -> tuple[int, int, int, int, int]:
        """The first columns of a row about it."""
        return self._clock.now, self.spec.query, self.operator.id, self._replica, self._node.id

    def receive(self, side: int, element: StreamElement) -> None:
        if event := element.event:
            if event.start_ns < self.spec.from_ns:  # it is for a query that shares
                element = element._replace(event=None)
            elif event.end_ns <= self.since_ns:
                self._discard(event, DiscardCause.REPLICATED)
                element = element._replace(event=None)
        if not self._buffer.admit(side, element, self._clock.now) and element.event:
            self._discard(element.event, DiscardCause.LATE)
        self._advance()  # even a late event may have closed a gap, and so brought progress

    def _advance(self) -> None:
        if self.silent:
            return
        now, buffer = self._clock.now, self._buffer
        events: list[Event] = []
        for _, side, _, _, event, arrived_ns in buffer.release(now):
            if self.cost_ns:
                job = Job(self, side, event, arrived_ns, now)
                self._jobs[job] = None
                self._processor.submit(job)
            else:
                events += self._match(side, event, arrived_ns, now)
        if buffer.held:
            self._bound_buffer()
            if buffer.deadline_ns < self._alarm_ns:
                self._alarm_ns = buffer.deadline_ns
                self._clock.after(buffer.deadline_ns - now, self._ring)
        self._publish(events)
        if self.after_progress:
            self.after_progress()

    def _ring(self) -> None:
        if self._alarm_ns == self._clock.now:
            self._alarm_ns = NEVER
            self._wake()

    def _wake(self) -> None:
        if self.active:
            self._advance()

    def done(self, job: Job) -> None:
        del self._jobs[job]
        self._publish(self._match(job.side, job.event, job.arrived_ns, job.released_ns))

    def _progress_ns(self) -> int:
        progress_ns = self._buffer.progress_ns
        return min(progress_ns, next(iter(self._jobs)).event.end_ns - 1) if self._jobs else progress_ns

    def expire(self) -> None:
        self._matcher.expire(self._progress_ns())

    def _publish(self, events: list[Event]) -> None:
        progress_ns = self._progress_ns() if self._jobs else self._buffer.progress_ns
        # Without watermarks, progress comes with events alone, and feeding them has done this.
        if self._deployment.sends_watermarks:
            self._matcher.expire(progress_ns)
        self.outputs.publish(events, progress_ns)

    def _match(self, side: int, event: Event, arrived_ns: int, released_ns: int) -> list[Event]:
        deployment, now = self._deployment, self._clock.now
        self._fed[side] += 1
        matches, spent, derived = self._matcher.feed(side, event), event.spent, []
        started_ns, (node, query, operator) = now - self.cost_ns, self._place
        if matches and now != arrived_ns:
            spent = Spent(
                spent.buffering_ns + released_ns - arrived_ns,
                spent.queueing_ns + started_ns - released_ns,
                spent.processing_ns + self.cost_ns,
            )
        for match in matches:
            self._matches += 1
            self._matched_inputs += len(match)
            new = self._matcher.derive(next(deployment.event_ids), match)
            new.spent = spent
            if self.assignment.spread:  # as one instance with all groups would have made them
                new.order = side, event.order or (event.id,), new.id
            derived.append(new)
            self._log(
                "events", new.id, now, node, query, operator, self._replica,
                new.start_ns, new.end_ns, new.input_ids(), arrived_ns, released_ns, started_ns,
            )  # fmt: skip
        if self._most_partial is not None:
            self._bound_partial_matches(self._most_partial)
        return derived

    def chance(self, side: int) -> float:
        """How much of that input has gone into matches so far, here and in the operators above on this node.

        It never looks into an event, which is the work that shedding saves. A negated event counts
        as certain, as dropping it makes false matches.
        """
        if self.operator.inputs[side].role is Role.ABSENT:
            return 1.0
        if self._matcher.joins:
            used, fed = self._matches, self._fed[side]
        else:
            used, fed = self._matched_inputs, sum(self._fed)
        return (min(used, fed) + 1) / (fed + 2) * max(map(self._chance_at, self.outputs.ports()))

    def shed(self, job: Job) -> None:
        del self._jobs[job]
        self._discard(job.event, DiscardCause.SHED_QUEUE)
        if not self._jobs and self._deployment.buffer_ns:  # then no job's end will tell of the progress
            self._clock.after(0, self._wake)

    def _bound_buffer(self) -> None:
        capacity = self._deployment.parts.processing.buffer_events
        if capacity is not None and len(self._buffer.held) > capacity:
            held = sorted(self._buffer.held, key=lambda each: (each.arrived_ns, each))
            victim = held[self._processor.victim([Job(self, each.side, each.event) for each in held])]
            self._buffer.drop(victim)
            self._discard(victim.event, DiscardCause.SHED_BUFFER)

    def _bound_partial_matches(self, capacity: int) -> None:
        matcher = self._matcher
        if matcher.joins and matcher.partial_count() > capacity:
            waiting = sorted(
                (Job(self, *each) for each in matcher.partial()), key=lambda job: job.event.end_ns
            )
            victim = waiting[self._processor.victim(waiting)]
            matcher.shed(victim.side, victim.event)
            self._discard(victim.event, DiscardCause.SHED_PARTIAL)

    def held(self) -> list[Event]:
        waiting = (event for _, event in self._matcher.partial())
        return [*waiting, *(job.event for job in self._jobs), *(held.event for held in self._buffer.held)]

    def events(self) -> int:
        """How many it holds."""
        return len(self._buffer.held) + len(self._jobs) + self._matcher.partial_count()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def has_work(self) -> bool:
        """Even if nothing more arrives."""
        return self.busy or self._buffer.deadline_ns <= self._clock.now

    def awaited(self, elements: Mapping[int, StreamElement]) -> int | None:
        """The side of an element without which it cannot progress, if there is one among these."""
        return next((side for side in sorted(elements) if self._buffer.awaits(side, elements[side])), None)

    def pause(self) -> None:
        self.active = False
        if self._jobs:
            self._processor.forget(self)

    def resume(self) -> None:
        self.active = True
        for job in list(self._jobs):
            self._processor.submit(job)
        self._advance()

    def counts(self) -> tuple[int, int]:
        """The events that it has taken, and made."""
        return sum(self._fed), self._matches

    def state(self) -> State:
        """A copy."""
        jobs = [(job.side, job.event, job.arrived_ns, job.released_ns) for job in self._jobs]
        counts = list(self._fed), self._matches, self._matched_inputs
        return State(deepcopy(self._buffer), self._matcher.copy(), jobs, counts)

    def adopt(self, state: State) -> None:
        """It waits to be resumed."""
        self.pause()
        self._buffer, self._matcher, jobs, (self._fed, self._matches, self._matched_inputs), _ = state
        self._matcher.discard = self._discard
        self._jobs = OrderedDict.fromkeys(Job(self, *job) for job in jobs)

    @property
    def released_ns(self) -> int:
        return self._buffer.released_ns

    def snapshot(self) -> Snapshot:
        return Snapshot(self.released_ns, self._matcher.copy(), [(job.side, job.event) for job in self._jobs])

    def recover(self, snapshot: Snapshot | None) -> None:
        """It goes on from a sibling's state, or else empty."""
        if snapshot:
            self.since_ns, self._matcher, unmatched = snapshot
            self._matcher.discard = self._discard
            for side, event in unmatched:  # their matches are the sibling's to report
                self._matcher.feed(side, event)
            for held in self._buffer.skip_to(self.since_ns):
                self._discard(held.event, DiscardCause.REPLICATED)
        self.silent = False
        self.outputs.begin_anew(self.since_ns if snapshot else NO_PROGRESS)
        self._wake()

    def log_stalls(self) -> None:
        """Which inputs hold its events back."""
        children, buffer = self.operator.children, self._buffer
        for side, progress_ns in buffer.laggards():
            silent = children[side] if children else None, None if progress_ns == NO_PROGRESS else progress_ns
            self._node.log.row("stalls", *self.whereabouts()[1:], len(buffer.held), *silent)

    def lose_events(self, cause: DiscardCause = DiscardCause.CRASHED) -> None:
        """It goes on from where its channels were, with an empty state."""
        self.close(cause)
        self._jobs.clear()
        self._buffer.clear()
        self._matcher = self._new_matcher()

    def close(self, cause: DiscardCause | None = None) -> None:
        """Accounts for the events that are still inside: by `cause`, or else by where they are."""
        self.pause()
        for _, event in self._matcher.partial():
            self._discard(event, cause or DiscardCause.STILL_PARTIAL)
        for job in self._jobs:
            self._discard(job.event, cause or DiscardCause.STILL_QUEUED)
        for held in sorted(self._buffer.held):
            self._discard(held.event, cause or DiscardCause.STILL_BUFFERED)

    def _discard(self, event: Event, cause: DiscardCause) -> None:
        node, query, operator = self._place
        self._log("discards", self._clock.now, node, query, operator, event.id, cause)
