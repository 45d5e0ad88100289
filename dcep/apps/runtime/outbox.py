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
ROUTED_SHARE = 0.25
CARRIED_SHARE = 0.125  # of a round trip, between two bundles

Element = Delivery | Tally | Watermark


class Bundle(NamedTuple):
    """It is as long as its elements together."""

    elements: tuple[Element, ...]

    @property
    def query(self) -> int:
        return self.elements[0].query

    def header(self, deployment: Deployment) -> Header:
        headers = [each.header(deployment) for each in self.elements]
        if len(headers) == 1:
            return Header(*headers[0][:3])
        events = tuple(each.about[0] for each in headers if each.about[0] is not None)
        kind, size = Kind.EVENT if events else Kind.MARKER, sum(each.size for each in headers)
        return Header(tag(kind, self.query), size, (None, headers[-1].about[1], None), bundled=events)


class Outbox:
    """Of one query, for one destination."""

    def __init__(
        self,
        node: Node,
        deployment: Deployment,
        send: Callable[[Bundle, Action], None],
        carried: Callable[[], bool],
    ) -> None:
        self.waiting: list[Element] = []
        self._node, self._clock, self._deployment = node, node.clock, deployment
        self._send, self._is_carried = send, carried
        self._unanswered: dict[object, int] = {}  # when each bundle went, in that order
        self._sent_ns = -NEVER
        self._trip_ns = 0  # smoothed
        self._alarm: tuple[int, Timer] | None = None

    def put(self, element: Element) -> None:
        series = element.header(self._deployment).series
        if self.waiting and series is not None:
            last = self.waiting[-1].header(self._deployment)
            if last.fleeting and last.series == series:
                self.waiting.pop()
        self.waiting.append(element)
        self._set_alarm()

    def _due_ns(self) -> int:
        now = self._clock.now
        oldest_ns = now - next(iter(self._unanswered.values()), now)
        if self._is_carried():
            return self._sent_ns + round(CARRIED_SHARE * max(self._trip_ns, oldest_ns))
        if self._node.routes.carries_ns:
            return now
        return NEVER if oldest_ns > OVERDUE_NS else self._sent_ns + round(ROUTED_SHARE * self._trip_ns)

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
                self.flush()
            else:
                self._set_alarm()

    def flush(self) -> None:
        waiting, self.waiting, self._sent_ns = self.waiting, [], self._clock.now
        bundles: list[list[Element]] = []
        room = 0
        for element in waiting:
            if (size := element.header(self._deployment).size) > room:
                bundles.append([])
                room = MAX_PAYLOAD_BYTES
            bundles[-1].append(element)
            room -= size
        for elements in bundles:
            self._unanswered[token := object()] = self._clock.now
            self._send(Bundle(tuple(elements)), partial(self._answered, token))

    def _answered(self, token: object) -> None:
        sample_ns = self._clock.now - self._unanswered.pop(token)
        self._trip_ns = (7 * self._trip_ns + sample_ns) // 8 if self._trip_ns else sample_ns
        self._set_alarm()
