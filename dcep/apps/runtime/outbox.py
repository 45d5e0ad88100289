"""Bundles: what a query has for one node waits while sending it would gain little, and then goes as one."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Delivery, Tally, Watermark
from dcep.core.records import Kind, tag
from dcep.core.units import NEVER, SECOND
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.net.node import Node
from dcep.net.scheduler import Action, Timer
from dcep.net.transport.base import Header

OVERDUE_NS = SECOND // 2  # without an acknowledgement, after which a route counts as broken
BUSY_NS = 2 * SECOND  # bundles that follow each other sooner can share an acknowledgement
SPACINGS_PER_TRIP = 4  # of bundles that are carried

Element = Delivery | Tally | Watermark


class Bundle(NamedTuple):
    """It is as long as its elements together."""

    elements: tuple[Element, ...]
    followed_ns: int | None = None  # how soon the next is expected

    @property
    def query(self) -> int:
        return self.elements[0].query

    def header(self, deployment: Deployment) -> Header:
        headers = [each.header(deployment) for each in self.elements]
        if len(headers) == 1:
            return Header(*headers[0][:3], followed_ns=self.followed_ns)
        events = tuple(each.about[0] for each in headers if each.about[0] is not None)
        kind, size = Kind.EVENT if events else Kind.MARKER, sum(each.size for each in headers)
        about = None, headers[-1].about[1], None
        return Header(tag(kind, self.query), size, about, followed_ns=self.followed_ns, bundled=events)


class _Sent(NamedTuple):
    time_ns: int
    overdue_ns: int


class Outbox:
    """Of one query, for one destination. `journey_ns` gives how long carrying takes, or None to route."""

    def __init__(
        self,
        node: Node,
        deployment: Deployment,
        send: Callable[[Bundle, Action], None],
        journey_ns: Callable[[], int | None],
    ) -> None:
        self.waiting: list[Element] = []
        self._node, self._clock, self._deployment = node, node.clock, deployment
        self._send, self._journey_ns = send, journey_ns
        self._unanswered: dict[object, _Sent] = {}  # oldest first
        self._sent_ns = -NEVER
        self._has_end = False  # whether a stream's last element waits, which no more of it can join
        self._gap_ns, self._trip_ns = (
            2 * BUSY_NS,
            0,
        )  # between bundles, and to their acknowledgement; smoothed
        self._quickest_ns = 0  # of those trips
        # On a route that nobody has checked, unless something keeps or carries it.
        self._may_be_lost = not (
            node.routes.on_demand or node.routes.carries_ns or deployment.parts.transport.relays_keep
        )
        self._alarm: tuple[int, Timer] | None = None

    def put(self, element: Element) -> None:
        """It takes the place of a watermark that it follows."""
        if self.waiting:
            last = self.waiting[-1].header(self._deployment)
            if last.fleeting and last.series == element.header(self._deployment).series:
                self.waiting.pop()
        self.waiting.append(element)
        self._has_end |= element.element.progress_ns == NEVER
        self._set_alarm()

    def _due_ns(self) -> int:
        now = self._clock.now
        oldest = next(iter(self._unanswered.values()), _Sent(now, NEVER))
        if (journey_ns := self._journey_ns()) is not None:
            trip_ns = max(self._trip_ns, now - oldest.time_ns, 2 * journey_ns)
            return now if self._has_end else self._sent_ns + trip_ns // SPACINGS_PER_TRIP
        return NEVER if self._may_be_lost and oldest.overdue_ns + self._quickest_ns < now else now

    def _set_alarm(self) -> None:
        """It rings after whatever else this instant brings."""
        due_ns = max(self._due_ns(), self._clock.now) if self.waiting else NEVER
        if due_ns < (self._alarm[0] if self._alarm else NEVER):
            if self._alarm:
                self._clock.stop_awaiting(self._alarm[1])
            self._alarm = due_ns, self._clock.after(due_ns - self._clock.now, self._ring, due_ns)

    def _ring(self, due_ns: int) -> None:
        if self._alarm and self._alarm[0] == due_ns:
            self._alarm = None
            if self._node.down:
                self._node.when_up(self._set_alarm)
            elif self._due_ns() <= self._clock.now:
                self._flush()
            else:
                self._set_alarm()

    def _flush(self) -> None:
        now, room, bundles = self._clock.now, 0, list[list[Element]]()
        for element in self.waiting:
            if (size := element.header(self._deployment).size) > room:
                bundles.append([])
                room = MAX_PAYLOAD_BYTES
            bundles[-1].append(element)
            room -= size
        self._gap_ns = (3 * self._gap_ns + min(now - self._sent_ns, 4 * BUSY_NS)) // 4
        self.waiting, self._has_end, self._sent_ns, busy = [], False, now, self._gap_ns < BUSY_NS
        for elements in bundles:
            self._unanswered[token := object()] = _Sent(now, now + OVERDUE_NS + busy * BUSY_NS)
            self._send(
                Bundle(tuple(elements), self._gap_ns if busy else None), partial(self._answered, token)
            )

    def _answered(self, token: object) -> None:
        sample_ns = self._clock.now - self._unanswered.pop(token).time_ns
        self._trip_ns = (7 * self._trip_ns + sample_ns) // 8 if self._trip_ns else sample_ns
        self._quickest_ns = min(self._quickest_ns or sample_ns, sample_ns)
        self._set_alarm()
