"""What an operator needs of its inputs beyond what they send unasked: pulled events, and progress.

Asking too little only delays a result, as every input tells of its end.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dcep.apps.continuous.pulling import Learner, Puller
from dcep.apps.continuous.skipping import Requests
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.regime import Regime
from dcep.cep.buffer import NO_PROGRESS, WatchedBuffer
from dcep.cep.events import Event
from dcep.cep.matchers.base import Matcher
from dcep.cep.operators import Operator, Role
from dcep.cep.patterns import Connective
from dcep.cep.pulls import Pull, Request, is_join
from dcep.core.units import NEVER, SECOND

MAX_HELD = 256  # events that match nothing yet, before it asks for the progress that lets them go
MAX_LEASE = 32  # intervals
CHOOSE_NS = 5 * SECOND  # between choices of push or pull


@dataclass
class _Lease:
    until_ns: int = NO_PROGRESS
    span_ns: int = 0


class Asker:
    """A state machine, which moves with its operator."""

    def __init__(
        self, operator: Operator, regime: Regime, deployment: Deployment, pulls: list[Pull], from_ns: int
    ) -> None:
        quiet = operator.id in regime.quiet
        self.wanted_ns = NO_PROGRESS, NO_PROGRESS if quiet else NEVER  # by its parent: due, and a lease
        self.progress_ns = NO_PROGRESS
        self.pullers = {pull.side: Puller(pull, pull in regime.pulled) for pull in pulls}
        self.learners: dict[int, Learner] = {}
        # Whether events may have come out of their order.
        self.backfills = any(each.active and each.pull.is_tested for each in self.pullers.values())
        self._window_ns, self._interval_ns = operator.rules.window_ns, deployment.watermark_ns
        self._patience_ns = deployment.heartbeat_ns if operator.parent is None else self._interval_ns
        self._leases = {side: _Lease() for side, id in enumerate(operator.children) if id in regime.quiet}
        sides = [side for side, input in enumerate(operator.inputs) if input.role is not Role.ABSENT]
        self._needed = sides if is_join(operator) else []  # each match has an event of these
        self._eager = regime.eager
        self._closers = sides[-1:] if regime.eager and operator.action is Connective.THEN else []
        self._latest_ns = [NO_PROGRESS] * len(operator.inputs)
        self._need_ns = NO_PROGRESS  # until which what it holds may match
        self._chosen_ns = from_ns

    def note(self, side: int, event: Event) -> None:
        self._latest_ns[side] = max(self._latest_ns[side], event.end_ns)
        others = [self._latest_ns[other] for other in self._needed if other != side]
        if all(latest_ns >= event.end_ns - self._window_ns for latest_ns in others):
            partner_ns = min(max(others, default=NO_PROGRESS), event.start_ns + self._window_ns)
            self._need_ns = max(self._need_ns, event.end_ns, partner_ns)
        for pulled, puller in self.pullers.items():
            if side == puller.pull.trigger:
                puller.note(event)
            if learner := self.learners.get(pulled):
                learner.note(side, event, puller.active)

    def triggers(self) -> list[int]:
        """The inputs for which it pulls."""
        return [each.pull.trigger for each in self.pullers.values() if each.active]

    def advance(self, buffer: WatchedBuffer, matcher: Matcher) -> None:
        """With no event of a needed input at hand, no match can end before that one's next."""
        self.progress_ns = max(self.progress_ns, buffer.progress_ns)
        for side in self._needed if self._eager else self.triggers():
            if buffer.progress_of(side) > self.progress_ns and not _has(side, buffer, matcher):
                self.progress_ns = buffer.progress_of(side)

    def choices(self, buffer: WatchedBuffer, now_ns: int, may_pull: Callable[[Pull], bool]) -> Requests:
        """Between push and pull. An input is never both pulled and a trigger."""
        if now_ns < self._chosen_ns + CHOOSE_NS:
            return
        self._chosen_ns = now_ns
        for side, learner in self.learners.items():
            puller = self.pullers[side]
            trigger = puller.pull.trigger
            # A quiet input's silence says that it has nothing to send.
            counted_ns = (
                now_ns if each in self._leases else buffer.progress_of(each) for each in (trigger, side)
            )
            pays = learner.pays(puller.active, *(min(each, now_ns) for each in counted_ns))
            free = side not in self.triggers() and not self._is_pulled(trigger)
            if (pays and free and may_pull(puller.pull)) != puller.active and buffer.progress_of(
                trigger
            ) < NEVER:
                self.backfills |= puller.pull.is_tested
                yield side, puller.switch(now_ns)

    def _is_pulled(self, side: int) -> bool:
        return side in self.pullers and self.pullers[side].active

    def requests(self, buffer: WatchedBuffer, matcher: Matcher) -> Requests:
        held = buffer.held
        if len(held) > MAX_HELD:
            self._need_ns = max(self._latest_ns)
        matches = bool(held) and held[0].end_ns <= self._need_ns
        matches = matches and (len(held) > MAX_HELD or all(_has(s, buffer, matcher) for s in self._needed))
        yield from self._pulls(buffer, matcher, held[0].end_ns if matches else NO_PROGRESS)
        if self._leases:
            yield from self._progress(buffer, matcher, self._need_ns if matches else NO_PROGRESS)

    def _pulls(self, buffer: WatchedBuffer, matcher: Matcher, oldest_ns: int) -> Requests:
        """`oldest_ns` is of what it holds, if that may match."""
        due_ns, lease_ns = self.wanted_ns
        for side, puller in self.pullers.items():
            trigger, asked_ns = puller.pull.trigger, puller.asked_ns
            if not puller.active or (known_ns := buffer.progress_of(trigger)) <= asked_ns:
                continue
            polls = False
            if puller.pull.is_tested and buffer.progress_of(side) < known_ns:
                overdue = asked_ns < due_ns <= known_ns or known_ns >= asked_ns + self._patience_ns
                wanted = overdue and self.progress_ns < lease_ns and matcher.waits(trigger)
                polls = wanted or asked_ns < oldest_ns <= known_ns
            if request := puller.request(known_ns, polls):
                if side in self._leases and puller.pull.is_direct:
                    self._leases[side].until_ns = max(self._leases[side].until_ns, request.lease_ns)
                yield side, request

    def _progress(self, buffer: WatchedBuffer, matcher: Matcher, need_ns: int) -> Requests:
        """Of its quiet inputs. While it has no event of a leading one, that one's progress is its own."""
        leads = self.triggers() or self._closers
        is_wanted = self.progress_ns < self.wanted_ns[1]
        blocked = is_wanted and (not leads or any(_has(side, buffer, matcher) for side in leads))
        for side, lease in self._leases.items():
            puller = self.pullers[side] if self._is_pulled(side) else None
            if puller and puller.pull.is_tested and puller.reach_ns <= puller.asked_ns:
                continue  # only a poll moves it on
            reach_ns = puller.reach_ns if puller else NEVER
            known_ns = max(lease.until_ns, buffer.progress_of(side))
            unasked = (e.end_ns for p in self.pullers.values() if p.pull.trigger == side for e in p.unasked)
            if (due_ns := min(max([need_ns, *unasked]), reach_ns)) > known_ns:
                self._extend(lease, due_ns)
                yield side, Request(due_ns, lease.until_ns)
            due_ns, until_ns = (min(each, reach_ns) for each in self.wanted_ns)
            if (blocked or (is_wanted and side in leads)) and until_ns > max(known_ns, lease.until_ns):
                lease.until_ns = until_ns
                yield side, Request(due_ns, until_ns)

    def _extend(self, lease: _Lease, due_ns: int) -> None:
        """Where needs come more often than watermarks would, those cost less than a request each."""
        if due_ns - lease.until_ns <= self._interval_ns:
            lease.span_ns = min(4 * max(lease.span_ns, self._interval_ns), MAX_LEASE * self._interval_ns)
        else:
            lease.span_ns = lease.span_ns // 2 if lease.span_ns > 2 * self._interval_ns else 0
        lease.until_ns = due_ns + lease.span_ns

    def lose_events(self, now_ns: int, alone: bool) -> Iterator[tuple[int, Request]]:
        """A replica that lacks triggers would have the leaves drop what others need, so it has them push."""
        for side, puller in self.pullers.items():
            puller.unasked.clear()
            if puller.active and not alone and puller.asked_ns < NEVER:
                yield side, puller.switch(now_ns)


def _has(side: int, buffer: WatchedBuffer, matcher: Matcher) -> bool:
    return bool(buffer.counts[side]) or matcher.waits(side)
