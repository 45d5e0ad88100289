"""A node's traffic with one peer, in one way: what it sends and resends, and what it acknowledges."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from dcep.core.units import NEVER, SECOND
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.scheduler import Timer
from dcep.net.sockets import Label
from dcep.net.transport.base import Ack, Endpoint, LowerLayer, Message, Seen, Segment

PROMPT_NS = SECOND // 100  # an urgent acknowledgement still waits for the rest of a burst, or for a reply
SOON_NS = SECOND // 5
RIDING_BYTES = 12  # of an acknowledgement on another message: its number and two times
RANGE_BYTES, MAX_RANGES = 8, 32
ACKS_PER_TRIP, MARKERS_PER_TRIP = 4, 8  # at most, where datagrams are stored on their way
MAX_WINDOW = 1024
QUEUEING_NS = SECOND // 40  # a round trip that is this much above the shortest has stood in a queue


class Rules(NamedTuple):
    carried: bool
    stored: bool  # whether nodes on the way keep a datagram: it needs no route, and is seldom lost but late
    least_timeout_ns: int
    most_timeout_ns: int
    ack_delay_ns: int
    window: int


class RoundTrip:
    """When to resend (RFC 6298)."""

    def __init__(self, least_ns: int, most_ns: int) -> None:
        self.latest_ns = 0
        self.timeout_ns = least_ns  # without backoff
        self.backoffs = 0
        self._least_ns, self._most_ns = least_ns, max(least_ns, most_ns)
        self._smoothed_ns: int | None = None
        self._variation_ns = 0

    def measure(self, sample_ns: int) -> None:
        if self._smoothed_ns is None:
            self._smoothed_ns, self._variation_ns = sample_ns, sample_ns // 2
        else:
            self._variation_ns = (3 * self._variation_ns + abs(self._smoothed_ns - sample_ns)) // 4
            self._smoothed_ns = (7 * self._smoothed_ns + sample_ns) // 8
        self.latest_ns, self.backoffs = sample_ns, 0
        self.timeout_ns = min(max(self._smoothed_ns + 4 * self._variation_ns, self._least_ns), self._most_ns)

    def back_off(self) -> int:
        """Gives the time until the next try."""
        self.backoffs = min(self.backoffs + 1, 62)
        return min(self.timeout_ns << self.backoffs, self._most_ns)


class Window:
    """It opens while it holds messages back and nothing queues up, so a long, fast path is still filled."""

    def __init__(self, least: int) -> None:
        self.size = self._least = least
        self._shortest_ns = NEVER

    def acknowledged(self, messages: int, sample_ns: int, wanting: bool) -> None:
        self._shortest_ns = min(self._shortest_ns, sample_ns)
        if sample_ns > self._shortest_ns + QUEUEING_NS:
            self.size = max(self._least, self.size - 1)
        elif wanting:
            self.size = min(self.size + min(messages, self._least), max(self._least, MAX_WINDOW))

    def halve(self) -> None:
        self.size = max(self._least, self.size // 2)


class Numbering:
    """Both ways to a peer share it, so that a message that changes its way still arrives once."""

    def __init__(self) -> None:
        self.seen = Seen()
        self.unsettled: OrderedDict[int, None] = OrderedDict()
        self.next = 0


class _Copy(NamedTuple):
    sent_ns: int
    answer_ns: int  # the latest that its acknowledgement leaves, if it arrives at once


class _Heard(NamedTuple):
    sent_ns: int
    arrived_ns: int
    label: Label


class Connection:
    """A message is queued, then in flight, and lost if one that was sent after it is acknowledged first.

    When nothing is acknowledged in time, only the oldest is sent again, as a probe.
    """

    def __init__(
        self, endpoint: Endpoint, lower: LowerLayer, peer: int, rules: Rules, numbering: Numbering
    ) -> None:
        self.when_stuck: Callable[[Connection], None] = lambda connection: None
        self.peer = peer
        self._endpoint, self._clock = endpoint, endpoint.clock
        self._lower = lower
        self._rules = rules
        self._numbering = numbering
        self._trip = RoundTrip(rules.least_timeout_ns, rules.most_timeout_ns)
        self._window = Window(NEVER if rules.stored else rules.window)
        self._queue: OrderedDict[Message, None] = OrderedDict()  # the lost ones first
        self._paced: dict[Message, None] = {}
        self._flight: OrderedDict[Message, _Copy] = OrderedDict()  # in order of sending
        self._fleeting: dict[Hashable, Message] = {}  # by series
        self._sent_ns = self._paced_ns = self._probe_ns = -1
        self._unanswered_ns = NEVER  # since when it has been sending with no acknowledgement
        self._path: list[int] | None = None  # when it last sent
        self._stranded = False
        self._stranded_ns = -1  # when that last ended
        self._heard: _Heard | None = None  # the newest segment
        self._ack_ns = NEVER
        self._alarm_ns = NEVER
        self._timer: Timer | None = None

    def messages(self) -> list[Message]:
        return [*self._flight, *self._queue, *self._paced]

    def send(self, message: Message) -> None:
        if message.series is not None:
            if replaced := self._fleeting.get(message.series):
                self.settle(replaced)
            if message.fleeting:
                self._fleeting[message.series] = message
        (self._paced if message.fleeting and self._rules.stored else self._queue)[message] = None
        self.go_on()

    def give_away(self, message: Message) -> None:
        """To the connection of the other way."""
        self._withdraw(message)
        self._end_wait(message)
        self.go_on()

    def crash(self) -> None:
        """What waits may not survive, so it is logged now."""
        for message in self._queue:
            self._end_wait(message)

    def _end_wait(self, message: Message) -> None:
        if self._has_waited(message):
            self._log_wait(message, self._lower.label(message))
        message.queued_ns = self._clock.now

    def _has_waited(self, message: Message) -> bool:
        return not message.copies and message.queued_ns < self._clock.now and not message.fleeting

    def _log_wait(self, message: Message, label: Label, ended: bool = True) -> None:
        stranded = self._stranded or message.queued_ns <= self._stranded_ns
        self._endpoint.waited(label, message.queued_ns, ended, stranded)

    def _withdraw(self, message: Message) -> None:
        if not self._flight.pop(message, None):
            self._queue.pop(message, None)
            self._paced.pop(message, None)
        if self._fleeting and self._fleeting.get(message.series) is message:
            del self._fleeting[message.series]

    def settle(self, message: Message) -> None:
        self._withdraw(message)
        if message.sequence is not None:
            self._numbering.unsettled.pop(message.sequence, None)

    def receive(self, segment: Segment) -> bool:
        """Whether it has a payload that is new."""
        new = segment.payload is not None and self._note(segment)
        acknowledged = self._read(segment.ack) if segment.ack else []
        self.go_on()
        for message in acknowledged:
            if message.then:
                message.then()
        return new

    def _note(self, segment: Segment) -> bool:
        seen, now = self._numbering.seen, self._clock.now
        seen.skip_to(segment.floor)
        if self._rules.stored and not self._trip.latest_ns:  # a real round trip would take minutes to learn
            self._trip.measure(2 * max(0, now - segment.sent_ns))
        after_gap = segment.sequence > seen.end and not self._rules.stored
        if not self._heard or segment.sent_ns > self._heard.sent_ns:
            self._heard = _Heard(segment.sent_ns, now, segment.label)
        self._ack_ns = min(self._ack_ns, now + (PROMPT_NS if after_gap else segment.ack_within_ns))
        return seen.add(segment.sequence)

    def _read(self, ack: Ack) -> list[Message]:
        """Gives the messages that it acknowledges."""
        sample_ns = max(0, self._clock.now - ack.echo_ns - ack.held_ns)
        self._trip.measure(sample_ns)  # the echo says which copy it answers, so resent ones count too
        self._unanswered_ns, self._probe_ns = NEVER, -1
        told = NEVER if ack.whole else ack.ranges[-1].stop
        overtaken_ns = ack.echo_ns - (self._trip.timeout_ns if self._rules.stored else 0)
        acknowledged, lost = [], []
        for message in (*self._flight, *self._resends()):
            number = message.sequence
            assert number is not None
            if number < ack.below or (ack.ranges and any(number in each for each in ack.ranges)):
                acknowledged.append(message)
            elif number < told and message in self._flight and self._flight[message].sent_ns < overtaken_ns:
                lost.append(message)
        for message in acknowledged:
            self.settle(message)
        self._window.acknowledged(len(acknowledged), sample_ns, bool(self._queue))
        self._lose(lost)
        return acknowledged

    def _resends(self) -> list[Message]:
        found = []
        for message in self._queue:
            if message.sequence is None:
                break
            found.append(message)
        return found

    def _lose(self, messages: list[Message]) -> None:
        if not messages:
            return
        self._window.halve()
        for message in reversed(messages):
            del self._flight[message]
            self._queue[message] = None
            self._queue.move_to_end(message, last=False)

    def restart(self) -> None:
        self._lose(list(self._flight))
        self._routes_changed()

    def abandon(self) -> None:
        """It is stranded, and waits for no route."""
        self._stranded = True
        self._clear_alarm()
        self._endpoint.routes.unwatch(self._routes_changed)

    def go_on(self) -> None:
        """Sends what may go now, and sets the alarm for the rest."""
        now = self._clock.now
        if self._endpoint.down or self._stranded:
            return
        if self._paced and self._pacing_ns() <= now:
            self._queue |= self._paced
            self._paced, self._paced_ns = {}, now
        has_room = len(self._flight) < self._window.size
        if (self._queue and has_room) or self._ack_ns <= now:
            if not self._find_route():
                return
            while self._queue and len(self._flight) < self._window.size:
                self._transmit(self._queue.popitem(last=False)[0])
            if self._ack_ns <= now:
                self._acknowledge()
        self._set_alarm()

    def _find_route(self) -> bool:
        self._path = [] if self._rules.stored else self._lower.known_path(self.peer)
        if self._path is None:
            self._clear_alarm()
            self.when_stuck(self)
            wanted = self._queue or self._flight or self._ack_ns < NEVER
            if not (wanted and self._endpoint.routes.seek(self.peer)):
                self._ack_ns = NEVER  # the peer will ask again
            self._stranded = bool(self._queue or self._flight or self._ack_ns < NEVER)
            wait = self._endpoint.routes.watch if self._stranded else self._endpoint.routes.unwatch
            wait(self._routes_changed)
        return self._path is not None

    def _routes_changed(self) -> None:
        """A new path deserves a probe at once."""
        stranded, self._stranded = self._stranded, False
        if stranded:
            self._stranded_ns = self._clock.now
        if stranded or self._lower.known_path(self.peer) != self._path:
            self._trip.backoffs, self._probe_ns = 0, -1
        elif self._trip.backoffs:
            self._endpoint.routes.watch(self._routes_changed)
        self._ring_now()

    def _lag_ns(self) -> int:
        """A round trip, or as much of one as has passed."""
        passed_ns = self._clock.now - self._unanswered_ns - self._rules.ack_delay_ns
        return min(max(self._trip.latest_ns, passed_ns), self._rules.most_timeout_ns)

    def _pacing_ns(self) -> int:
        return self._paced_ns + self._lag_ns() // MARKERS_PER_TRIP

    def _ack_within_ns(self, message: Message) -> int:
        delay_ns = self._rules.ack_delay_ns
        if self._rules.stored:
            return max(delay_ns, self._lag_ns() // ACKS_PER_TRIP)
        if self._trip.backoffs or 2 * (len(self._flight) + 1) >= self._window.size:
            return PROMPT_NS
        followed = message.followed_ns is not None and message.followed_ns <= delay_ns
        return delay_ns if message.fleeting or followed else min(delay_ns, SOON_NS)

    def _transmit(self, message: Message, probe: bool = False) -> None:
        endpoint, numbering = self._endpoint, self._numbering
        label, now, size, ack = self._lower.label(message), self._clock.now, message.size, None
        if self._has_waited(message):
            self._log_wait(message, label)
        if message.sequence is None:
            message.sequence = numbering.next
            numbering.unsettled[numbering.next] = None
            numbering.next += 1
        if self._ack_ns < NEVER and size <= MAX_PAYLOAD_BYTES - RIDING_BYTES - RANGE_BYTES * MAX_RANGES:
            ack = self._take_ack()
            size += RIDING_BYTES + RANGE_BYTES * len(ack.ranges)
        # No two segments have one time, so that an echo tells which of them were overtaken.
        self._sent_ns = sent_ns = now if now > self._sent_ns else self._sent_ns + 1
        within_ns, floor = self._ack_within_ns(message), next(iter(numbering.unsettled))
        self._flight[message] = _Copy(sent_ns, now + within_ns)
        if now < self._unanswered_ns:
            self._unanswered_ns = now
        message.copies += 1
        address = endpoint.node, self.peer, label, self._rules.carried
        segment = Segment(*address, message.payload, message.sequence, ack, floor, sent_ns, within_ns, probe)
        self._lower.transmit(segment, size, message)

    def _take_ack(self) -> Ack:
        seen, heard = self._numbering.seen, self._heard
        assert heard
        self._ack_ns, ranges = NEVER, seen.ranges()
        held_ns = self._clock.now - heard.arrived_ns
        return Ack(seen.below, tuple(ranges[:MAX_RANGES]), len(ranges) <= MAX_RANGES, heard.sent_ns, held_ns)

    def _acknowledge(self) -> None:
        endpoint, ack = self._endpoint, self._take_ack()
        assert self._heard
        label = endpoint.ack_label(self._heard.label, self.peer)
        size = endpoint.ack_bytes + RANGE_BYTES * len(ack.ranges)
        self._lower.transmit(Segment(endpoint.node, self.peer, label, self._rules.carried, ack=ack), size)

    def _timeout_ns(self) -> int:
        """An acknowledgement of the last segment would cover the first too."""
        if not self._flight:
            return NEVER
        copies = self._flight.values()
        first_ns, last_ns = next(iter(copies)).answer_ns, next(reversed(copies)).answer_ns
        due_ns = (first_ns if first_ns < last_ns else last_ns) + self._trip.timeout_ns
        return due_ns if due_ns > self._probe_ns else self._probe_ns

    def _set_alarm(self) -> None:
        """One that is too early is left to ring, which costs less than a new timer for each message."""
        due_ns = self._timeout_ns()
        if self._ack_ns < due_ns:
            due_ns = self._ack_ns
        if self._paced:
            due_ns = min(due_ns, self._pacing_ns())
        if due_ns == NEVER:
            self._clear_alarm()
            self._endpoint.routes.unwatch(self._routes_changed)
        elif due_ns < self._alarm_ns:
            self._clear_alarm()
            self._alarm_ns = max(due_ns, self._clock.now)
            self._timer = self._clock.after(self._alarm_ns - self._clock.now, self._ring)

    def _clear_alarm(self) -> None:
        if self._timer is not None:
            self._clock.stop_awaiting(self._timer)
        self._alarm_ns, self._timer = NEVER, None

    def _ring(self) -> None:
        if self._alarm_ns == self._clock.now:
            self._clear_alarm()
            self._ring_now()

    def _ring_now(self) -> None:
        endpoint = self._endpoint
        if not endpoint.down and self._timeout_ns() <= self._clock.now:
            self.when_stuck(self)
            if self._flight and self._find_route():
                jitter_ns = abs(endpoint.retry_delay_ns() - endpoint.resend_ns)
                self._probe_ns = self._clock.now + self._trip.back_off() + jitter_ns
                self._window.halve()
                self._transmit(self._flight.popitem(last=False)[0], probe=True)
                if not self._rules.stored:
                    endpoint.routes.watch(self._routes_changed)
        self.go_on()

    def close(self) -> None:
        for message in (*self._queue, *self._paced):
            if not message.copies:
                self._log_wait(message, self._lower.label(message), ended=False)
